"""A study: a split of a store, its frozen manifest, its ledger and every result obtained on it."""

from witnesslab.traces.study.access import Look, Study, development_store, is_study, open_study
from witnesslab.traces.study.exposure import EXPOSURE_WARNING, record_exposure
from witnesslab.traces.study.formats import CALIBRATION, DEVELOPMENT, TEST, SplitPolicy

__all__ = [
    "CALIBRATION",
    "DEVELOPMENT",
    "EXPOSURE_WARNING",
    "TEST",
    "Look",
    "SplitPolicy",
    "Study",
    "development_store",
    "is_study",
    "open_study",
    "record_exposure",
]
