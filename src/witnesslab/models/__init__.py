"""Providers, runner, journal, budget and reply parsing: the only code that calls a model."""
