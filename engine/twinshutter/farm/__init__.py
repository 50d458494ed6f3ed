"""Describes a job to a render farm, whose own scheduler runs it."""
