"""Reading a store: a list of sessions, whole sessions, and two side by side."""
