"""Reading and writing sequences and movies."""
