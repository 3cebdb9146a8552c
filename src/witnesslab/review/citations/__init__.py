"""Citations in free-text answers: claims, exact checks, and ratings of support."""
