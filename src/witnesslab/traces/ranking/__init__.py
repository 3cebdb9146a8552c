"""Tests an error localiser against shortcuts. These names are all that a plugin needs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
