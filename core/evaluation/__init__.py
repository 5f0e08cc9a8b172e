"""Score either method on benchmarks."""
