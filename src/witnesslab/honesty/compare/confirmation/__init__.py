"""Confirmatory tests of honesty: what a protocol registers, and packets that are bound to it."""
