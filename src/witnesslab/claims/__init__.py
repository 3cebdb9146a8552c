"""What a claim rests on: estimates, criteria, standing, verdicts, protocols and signatures."""
