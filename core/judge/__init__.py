"""A judge is a strong model of the user's choice, which splits an answer into quoted claims and decides each."""
