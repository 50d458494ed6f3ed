"""The compiled kernels, behind one interface. Each is documented where it is written, in csrc/kernels."""

from twinshutter.backends.cpu import compute, launch, set_threads

__all__ = ["compute", "launch", "set_threads"]
