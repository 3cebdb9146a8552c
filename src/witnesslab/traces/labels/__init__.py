"""Four kinds of evidence, kept apart: candidates, rule labels, test events and reviewed labels."""
