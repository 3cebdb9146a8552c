"""Blinded adjudication of any item, agreement between raters, and checker calibration."""
