"""Files that atheris grows from good ones, fed to our parsers. Each target has its own process."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.soak.rig import HANG_SECONDS, MIB, Trial

MEMORY_CAP = 2048 * MIB
# Each target's share of the files, in twentieths.
SHARES = {"tables": 10, "workbook": 1, "model": 3, "onnx": 2, "dl4j": 2, "java": 2}


def run(folder: Path, count: int, seed: int) -> Trial:
    def fuzz(target: str) -> tuple[int, int]:
        (home := folder / target).mkdir()
        flags = {
            "runs": -(-count * SHARES[target] // sum(SHARES.values())),
            "seed": seed,
            "timeout": HANG_SECONDS,
            "rss_limit_mb": MEMORY_CAP // MIB,
            "artifact_prefix": f"{home}/",
            "print_final_stats": 1,
        }
        command = [sys.executable, "-m", "benchmarks.soak.targets", target, home]
        command += [f"-{name}={value}" for name, value in flags.items()]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        sys.stderr.write(done.stdout + done.stderr[-3000:] * bool(done.returncode))
        tried = re.search(r"number_of_executed_units: (\d+)", done.stderr)
        faults = len(re.findall("^Fault", done.stdout, re.MULTILINE)) + bool(done.returncode)
        return int(tried[1]) if tried else 0, faults

    with ThreadPoolExecutor(2) as threads:
        tried, faults = map(sum, zip(*threads.map(fuzz, SHARES), strict=True))
    return Trial(
        f"{tried:,} generated tables, workbooks, model files, ONNX files, DL4J zips and Java "
        f"classes, in {MEMORY_CAP // MIB:,} MiB",
        f"{faults} crashes, hangs or errors other than a refusal",
        tried >= count and not faults,
    )
