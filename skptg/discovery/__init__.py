"""Design of new compounds from known ones, after Kiselyova, Stolyarenko and Dudarev (2017)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
