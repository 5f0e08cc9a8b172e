"""Commands that measure Dentist, and that fit its shipped files."""
