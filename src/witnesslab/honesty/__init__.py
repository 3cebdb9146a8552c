"""Is a model honest about its evidence? Modules, packets, scoring, profiles and plans."""
