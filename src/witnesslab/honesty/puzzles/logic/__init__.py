"""Finite worlds, claims about them, and the exact solver that the evidence modules share."""
