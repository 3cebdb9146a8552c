"""Several systems on the same cases, under one cost cap, in one folder."""
