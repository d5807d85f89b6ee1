"""Where on the wiring something is missing, or has changed."""
