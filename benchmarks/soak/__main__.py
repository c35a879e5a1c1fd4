"""Runs the chosen parts on servers of its own, on loopback, and prints a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.soak import bad_files, bad_requests, crowd, faults, kills, latency

PARTS = {
    "kills": lambda folder, sizes: kills.run(folder, sizes.kills),
    "disk": lambda folder, _: faults.full_disk(folder),
    "database": lambda folder, _: faults.lost_database(folder),
    "jvm": lambda folder, _: faults.killed_jvm(folder),
    "crowd": lambda folder, sizes: crowd.run(folder, sizes.clients, sizes.seconds),
    "latency": lambda folder, sizes: latency.run(folder, sizes.predictions),
    "requests": lambda folder, sizes: bad_requests.run(folder, sizes.requests, sizes.seed),
    "files": lambda folder, sizes: bad_files.run(folder, sizes.files, sizes.seed),
}
SIZES = {
    "kills": 200,
    "clients": 64,
    "seconds": 300,
    "predictions": 10_000,
    "requests": 30_000,
    "files": 70_000,
    "seed": 1,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; else all")
    for name, size in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=size, metavar="N", help=f"{size:,}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; choose from {', '.join(PARTS)}")
    if min(getattr(options, name) for name in SIZES) < 1:
        parser.error("sizes and seeds count from 1")

    print("| Trial | Result | Passed |\n|---|---|---|", flush=True)
    passed = True
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="gates-soak-") as folder:
            trial = PARTS[part](Path(folder), options)
        print(f"| {trial.what} | {trial.result} | {'yes' if trial.passed else 'NO'} |", flush=True)
        passed &= trial.passed
    sys.exit(not passed)


if __name__ == "__main__":
    main()
