import os
from pathlib import Path
from typing import Annotated

import typer

from gates.cli.app import Json, command
from gates.cli.output import progress_bar, say, say_json
from gates.words import counted


@command("jars")
def jars(
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to keep them: GATES_JARS, or else your cache."),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="GATES_MAVEN_MIRROR", help="A Maven repository."),
    ] = None,
    platform: Annotated[
        str | None, typer.Option(metavar="NAME", help="For another machine, as linux-arm64.")
    ] = None,
    classpath: Annotated[
        bool, typer.Option("--classpath", help="Print a Java class path.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Fetch the jars that the dl4j backend needs.

    Each is checked against its pinned SHA-256. If all are in place, nothing is printed.
    """
    from gates.backends.dl4j.download import fetch_jars
    from gates.backends.dl4j.jars import jar_folder, pinned, this_platform

    folder, platform = folder.absolute() if folder else jar_folder(), platform or this_platform()
    with progress_bar() as update:

        def show(name: str, done: int, total: int) -> None:
            update(f"{done / 1e6:.0f} of {total / 1e6:.0f} MB: {name}", done, total)

        fetched = fetch_jars(folder, platform, mirror, show)
    paths = [str(folder / jar.name) for jar in pinned(platform)]
    if as_json:
        say_json({"platform": platform, "jars": paths, "fetched": [jar.name for jar in fetched]})
    elif classpath:
        say(os.pathsep.join(paths))
    elif fetched:
        say(f"Fetched {counted(len(fetched), 'jar')} for DL4J into {folder}.")
