"""One reader for each trace format, and the import that runs them."""
