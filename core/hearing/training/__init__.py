"""Fit the panel, or the paper's head, to labelled sentences."""
