"""The server under kills, faults, crowds and bad input: `python -m benchmarks.soak`."""
