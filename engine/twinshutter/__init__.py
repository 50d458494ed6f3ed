"""Retimes dual-exposure and ordinary plates to scene-linear HDR frames."""
