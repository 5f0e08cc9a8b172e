"""What earlier releases stored, brought up to date. Nothing else knows old files, and no verdict changes."""
