"""Every speed figure in one run: `python -m benchmarks`. Each part is also a module of its own."""

import subprocess
import sys

PARTS = ("time_to_exact", "solver", "smallest", "serving", "recipe_steps", "scaling", "reading")

for part in PARTS:
    print(f"\n## {part}", flush=True)
    # A process each, so that no part inherits another's threads or memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
