"""Dentist: classify a question about an image, verify its answer, and loop until the answer stands."""
