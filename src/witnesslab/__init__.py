"""Evaluations that a sceptic can check."""
