"""Trials of a candidate against baselines and controls on a frozen study, and their decision."""
