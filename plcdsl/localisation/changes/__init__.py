"""What changed between two surveys, and where."""
