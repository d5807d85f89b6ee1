"""A checked netlist to a `Run`: draws synthetic data, runs the steps, and reuses those that are finished."""
