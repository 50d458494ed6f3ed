"""Scores retimes against high-frame-rate clips, and measures how far motion is from uniform."""
