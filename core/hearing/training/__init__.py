"""Fit the judge to labelled sentences: the panel, or the paper's trained head."""
