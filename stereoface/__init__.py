"""Measures a face in 3D with two cameras, says who it is, and says how sure that is."""

import lazy_loader

# Each name of __init__.pyi is imported on first use, so the command line starts without NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
