"""Evaluations that a sceptic can check. The main jobs are here, and each feature has the rest."""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "IPython" in sys.modules:  # in a notebook, results display as their reports
    from witnesslab.api.notebook import register_displays

    register_displays()
