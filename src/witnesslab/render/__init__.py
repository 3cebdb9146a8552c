"""Rendering for terminal, Markdown, HTML and charts. No statistic is computed here."""
