"""The `traces` commands."""
