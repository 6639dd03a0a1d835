"""Speed and memory beside the alternatives. Run `python -m benchmarks`; docs/benchmarks.md has the method."""
