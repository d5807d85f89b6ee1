"""Unknowns that are curves: their priors, the few directions in them that the data see, and their linearisation."""
