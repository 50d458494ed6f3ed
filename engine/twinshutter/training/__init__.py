"""Training the networks on generated scenes and real clips."""
