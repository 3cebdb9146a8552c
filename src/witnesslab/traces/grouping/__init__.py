"""Finding the sessions that belong together, and the leaks between splits."""
