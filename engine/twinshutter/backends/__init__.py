"""The compiled kernels, behind one interface."""
