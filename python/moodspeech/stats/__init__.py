"""Mixed models, intervals and permutations."""
