"""A packet: a folder of requests, answer keys and responses for one model configuration."""
