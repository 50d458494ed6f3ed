"""The process that serves the OpenFX plug-in."""
