"""Sets draws beside measurements."""
