"""Generative topographic mapping with a locally varying length scale. Knows no chemistry."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
