"""The user's own agent, which runs whole tasks for every arm, here or elsewhere."""
