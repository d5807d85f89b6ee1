"""The stored formats: how a posterior, a table and a run's record are written and read back."""
