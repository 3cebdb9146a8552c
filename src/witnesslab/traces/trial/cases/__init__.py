"""What a trial is made of, written by users or derived from traces."""
