"""Comparing models on the same cases, and planning how many cases that takes."""
