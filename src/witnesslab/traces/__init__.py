"""Did an agent learn from its traces? Import, grouping, frozen splits, ranking and trials."""
