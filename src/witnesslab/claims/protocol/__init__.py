"""What is registered before a confirmatory test, and its independent review."""
