"""Pushes draws through the network, to curves with bands."""
