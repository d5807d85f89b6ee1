"""Gets a belief from a method or a file, and tabulates it."""
