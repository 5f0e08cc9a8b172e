"""Programs that run in a fresh process, under this version or an earlier one, so they use only names that both have."""
