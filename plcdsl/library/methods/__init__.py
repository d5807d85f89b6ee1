"""The methods that settings, measurements and steps take: sweeps, data sources, likelihoods and steps' methods."""
