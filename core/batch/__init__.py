"""Run a check on each row of a file, saving as it goes."""
