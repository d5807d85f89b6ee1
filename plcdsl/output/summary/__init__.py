"""The summary that closes a run."""
