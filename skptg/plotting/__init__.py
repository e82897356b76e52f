"""Figures of tables and results. Each function returns what it drew, and none calls show()."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
