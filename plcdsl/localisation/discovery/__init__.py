"""Looks for branches and loads that a netlist lacks."""
