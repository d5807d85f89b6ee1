"""From a posterior's draws to channels, rates and advice."""
