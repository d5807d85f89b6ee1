"""Design decisions: which sweeps to make next, and where to place repeaters and filters."""
