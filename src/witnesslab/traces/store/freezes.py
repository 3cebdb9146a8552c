"""The store's ledger, and the freezes in it, which last wherever their studies go."""

from witnesslab.claims.ledger import Entry, Ledger, read_ledger
from witnesslab.traces.store.reading import Store

LEDGER, FREEZE = "ledger.json", "freeze"


def store_ledger(store: Store) -> Ledger:
    return read_ledger(store.path / LEDGER, missing_ok=True)


def freezes(store: Store) -> list[Entry]:
    """An entry's key is the study's digest, and its purpose the study's path at the time."""
    return store_ledger(store).within(FREEZE)
