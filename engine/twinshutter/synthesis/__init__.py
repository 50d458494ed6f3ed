"""Making a frame at a new time from an analysed interval."""
