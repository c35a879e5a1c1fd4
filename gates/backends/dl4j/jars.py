"""Which jars DL4J needs, where they are kept, and whether they can be trusted."""

import hashlib
import os
import platform as machine
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from gates.errors import UnavailableError, require_one_of

PINS = Path(__file__).with_name("jars.txt")
PLATFORMS = ("linux-x86_64", "linux-arm64", "macosx-x86_64", "macosx-arm64", "windows-x86_64")
ANY = "any"


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str
    platform: str  # Maven's classifier, or ANY
    size: int
    sha256: str

    @property
    def classifier(self) -> str:
        return "" if self.platform == ANY else self.platform

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.artifact, self.version, self.classifier))) + ".jar"

    def matches(self, path: Path) -> bool:
        """Whether `path` holds this very jar."""
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


def jar_folder() -> Path:
    chosen = os.environ.get("GATES_JARS")
    folder = Path(chosen) if chosen else platformdirs.user_cache_path("gates") / "jars"
    return folder.expanduser().absolute()


def this_platform() -> str:
    """This machine, as JavaCPP names it."""
    system = {"darwin": "macosx", "win32": "windows"}.get(sys.platform, sys.platform)
    processor = machine.machine().lower()
    name = f"{system}-{ {'amd64': 'x86_64', 'aarch64': 'arm64'}.get(processor, processor) }"
    if name not in PLATFORMS:
        raise UnavailableError(f"DL4J has no build for {name}, only for {', '.join(PLATFORMS)}")
    return name


@cache
def pinned(platform: str) -> tuple[Jar, ...]:
    require_one_of(platform, PLATFORMS, "platform")
    lines = (line.split() for line in PINS.read_text().splitlines() if not line.startswith("#"))
    return tuple(
        Jar(group, artifact, version, kind, int(size), sha256)
        for group, artifact, version, kind, size, sha256 in lines
        if kind in (ANY, platform)
    )


def missing() -> str | None:
    """What is absent and how to get it. This reads no jar, so it cannot see a damaged one."""
    try:
        jars, folder = pinned(this_platform()), jar_folder()
    except UnavailableError as error:
        return str(error)
    # Unlike Path.is_file, this is simply false in a folder that we may not read.
    absent = [jar for jar in jars if not os.path.isfile(folder / jar.name)]  # noqa: PTH113
    if not absent:
        return None
    megabytes = max(1, round(sum(jar.size for jar in absent) / 1e6))
    return f"it lacks {len(absent)} of its {len(jars)} jars; run `gates jars` ({megabytes} MB)"


def classpath() -> list[Path]:
    """Every jar for this machine, each checked against its SHA-256 just now."""
    if lack := missing():
        raise UnavailableError(f"DL4J is not available: {lack}")
    jars, folder = pinned(this_platform()), jar_folder()
    for jar in jars:
        if not jar.matches(folder / jar.name):
            raise UnavailableError(
                f"DL4J is not available: {jar.name} does not have its pinned SHA-256; "
                "run `gates jars` to replace it"
            )
    return [folder / jar.name for jar in jars]
