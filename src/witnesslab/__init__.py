"""Evaluations that a sceptic can check. Every command is a thin call to a function named here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
