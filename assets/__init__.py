"""The page's style, scripts and examples, as a package so that they install with it."""
