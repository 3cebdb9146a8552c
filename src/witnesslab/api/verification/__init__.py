"""What `verify` checks in each kind of file and folder."""
