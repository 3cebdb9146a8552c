"""From the answers of a trial to its measures and its two verdicts."""
