"""The stylesheet, the script and the examples, as a package so that they install with the page."""
