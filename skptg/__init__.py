"""Learned periodic tables, and fast descriptors of chemical compositions."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, which keeps `import skptg` instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# Otherwise `from skptg import *` would hide the standard library's module.
__all__ = [name for name in __all__ if name != "io"]
