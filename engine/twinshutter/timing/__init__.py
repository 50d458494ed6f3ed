"""Which source time each output frame shows."""
