"""The papers' search for load types: redraw a few, fit again, and keep the change if the fit is better."""
