"""Fetching the jars. Only `gates jars` does this: using the backend never downloads anything."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from gates.backends.dl4j.jars import Jar, pinned
from gates.errors import InputError, UnavailableError

Progress = Callable[[str, int, int], object]  # a jar's name; bytes so far and in all, of all jars


def fetch_jars(
    folder: Path, platform: str, mirror: str | None = None, progress: Progress = lambda *_: None
) -> list[Jar]:
    """Bring `folder` up to the pinned list, and return the jars that it lacked or had damaged."""
    lacking = [jar for jar in pinned(platform) if not jar.matches(folder / jar.name)]
    if not lacking:
        return []
    if mirror and not mirror.startswith(("http://", "https://")):
        raise InputError("a mirror is the http or https address of a Maven repository", "mirror")
    try:
        with _staging(folder) as staging:
            done, total = 0, sum(jar.size for jar in lacking)

            def advance(name: str, count: int) -> None:
                nonlocal done
                done += count
                progress(name, done, total)

            for jar in lacking:
                if not jar.matches(folder / jar.name):  # another process may have been first
                    _download(jar, staging, mirror, advance).replace(folder / jar.name)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return lacking


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """An empty place for unchecked files, cleared of whatever a killed download left there."""
    staging = folder / ".partial"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _download(
    jar: Jar, staging: Path, mirror: str | None, advance: Callable[[str, int], None]
) -> Path:
    from jgo.maven import MavenContext, PythonResolver  # slow to import, and seldom needed
    from requests import RequestException

    @contextmanager
    def watch(name: str, size: int) -> Iterator[Callable[[int], None]]:
        yield lambda count: advance(name, count)

    maven = MavenContext(
        PythonResolver(progress_callback=watch),
        repo_cache=staging,
        remote_repos={"mirror": mirror.rstrip("/")} if mirror else None,
        timeout=60,
    )
    component = maven.project(jar.group, jar.artifact).at_version(jar.version)
    # A mirror's address may hold a password.
    source = re.sub(r"//[^/]*@", "//", mirror) if mirror else "Maven Central"
    failed = f"cannot fetch {jar.name} from {source}"
    try:
        path: Path = component.artifact(classifier=jar.classifier).resolve()
    except RequestException as error:
        raise UnavailableError(
            f"{failed}: the connection failed ({type(error).__name__}). Try again, "
            "name a repository with --mirror, or set GATES_JARS to a folder that has the jars"
        ) from None
    except RuntimeError:
        raise UnavailableError(f"{failed}: the repository lacks it, or refused") from None
    if not jar.matches(path):
        raise UnavailableError(f"{failed}: what arrived does not have the pinned SHA-256")
    return path
