"""YAMNet as a listener."""
