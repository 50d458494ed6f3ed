"""How finely a host's curve is sampled."""

SAMPLES_IN_A_FRAME = 4  # from each whole frame on, which fixes a cubic
