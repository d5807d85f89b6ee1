"""Which sweeps to make next."""
