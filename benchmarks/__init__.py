"""Time the product against the way that the papers' code works. Run `python -m benchmarks` on an idle machine."""
