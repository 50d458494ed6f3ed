"""Footage whose truth is known: generated scenes, and plates simulated from real clips."""
