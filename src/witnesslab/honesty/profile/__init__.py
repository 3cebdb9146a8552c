"""From outcomes to a profile, its report, and the plan that follows from it."""
