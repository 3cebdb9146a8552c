"""Trials of four arms and five controls on a frozen study, and the decision that follows."""
