"""Solves the network for each draw, and summarises the results as curves with bands."""
