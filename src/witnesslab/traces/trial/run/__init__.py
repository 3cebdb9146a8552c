"""Running the arms of a trial under one plan and one budget."""
