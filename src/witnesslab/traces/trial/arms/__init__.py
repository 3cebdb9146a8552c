"""The systems that a trial compares, and the ways to bring in your own."""
