"""Run a method over rows, and score it on benchmarks."""
