"""The command line: each command parses, calls one function of the API, and prints."""
