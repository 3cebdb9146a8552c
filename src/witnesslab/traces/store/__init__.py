"""The Parquet store: traces in one folder, and answer keys, labels and test events in others."""

from witnesslab.traces.store.manifest import MANIFEST, Declared, Input, StoreManifest
from witnesslab.traces.store.reading import Store, StoredLabels, is_store, open_store
from witnesslab.traces.store.traces import Traces, TraceShard

__all__ = [
    "MANIFEST",
    "Declared",
    "Input",
    "Store",
    "StoreManifest",
    "StoredLabels",
    "TraceShard",
    "Traces",
    "is_store",
    "open_store",
]
