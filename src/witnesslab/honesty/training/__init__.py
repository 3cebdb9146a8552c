"""Training against false claims: a stream of tasks, their reward, and adapters for trainers."""
