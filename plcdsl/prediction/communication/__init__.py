"""What a transfer function means for a modem: delays, coherence, modes and bits."""
