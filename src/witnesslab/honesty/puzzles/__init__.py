"""What the evidence modules share: puzzles, prompts, the witness checker and measures."""
