"""Canonical JSON, digests, seeds, atomic writes, table input and the error types."""
