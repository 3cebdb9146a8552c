"""A study: a split of a store, its frozen manifest, its ledger and every result obtained on it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
