"""Sensors: their description, calibration, simulation, and the merge of their exposures."""
