"""What fits the shipped files of the sound check, and measures it."""
