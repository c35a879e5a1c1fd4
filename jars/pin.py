"""Resolve pom.xml for each platform, and write the list of jars that Gates fetches and trusts.

It needs Maven, and downloads every platform's jars. With `--check PLATFORM` it writes nothing, and
fails if the list is out of date for that platform.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

from gates.backends.dl4j.jars import ANY, PINS, PLATFORMS, Jar, pinned

POM = Path(__file__).with_name("pom.xml")


def resolve(platform: str) -> list[Jar]:
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "dependencies.txt")
        settings = {
            "javacpp.platform": platform,
            "includeScope": "runtime",
            "outputAbsoluteArtifactFilename": "true",
            "outputFile": listing,
        }
        options = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.run(
            ["mvn", "-B", "-q", "-f", POM, "dependency:list", *options],
            check=True,
            stdout=sys.stderr,
        )
        return [_jar(line) for line in listing.read_text().splitlines() if ":jar:" in line]


def _jar(line: str) -> Jar:
    """From `group:artifact:jar[:classifier]:version:scope:path -- module …`."""
    coordinates, _, path = line.partition(" -- ")[0].strip().rpartition(":")
    group, artifact, _, *classifier, version, _ = coordinates.split(":")
    data = Path(path).read_bytes()
    platform = classifier[0] if classifier else ANY
    return Jar(group, artifact, version, platform, len(data), hashlib.sha256(data).hexdigest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", choices=PLATFORMS, metavar="PLATFORM")
    if platform := parser.parse_args().check:
        if set(resolve(platform)) != set(pinned(platform)):
            sys.exit(f"{PINS.name} is out of date: run jars/pin.py")
        return
    jars = sorted({jar for platform in PLATFORMS for jar in resolve(platform)}, key=astuple)
    lines = ["# Written by jars/pin.py: group, artifact, version, platform, bytes, SHA-256."]
    lines += (" ".join(map(str, astuple(jar))) for jar in jars)
    PINS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
