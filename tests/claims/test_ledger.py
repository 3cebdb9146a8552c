from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from witnesslab.claims.ledger import Ledger, read_ledger, record_look, start_ledger
from witnesslab.records.documents import write_document
from witnesslab.records.errors import CheckFailedError


@pytest.fixture
def path(tmp_path):
    start_ledger(tmp_path / "ledger.json", private=True)
    return tmp_path / "ledger.json"


def look(path, key, **options):
    return record_look(path, **{"scope": "test", "key": key, "purpose": "trial"} | options)


def test_resuming_a_look_is_not_a_second_look(path):
    first = look(path, "a", limit=1)
    assert look(path, "a", limit=1) == first
    with pytest.raises(CheckFailedError, match="have all been taken"):
        look(path, "b", limit=1)
    look(path, "b", scope="calibration", limit=1)
    assert read_ledger(path).within("test") == [first]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_removed_entry_shows_even_when_the_file_is_sealed_again(path):
    entries = [look(path, key) for key in "abc"]
    write_document(path, Ledger(entries=(entries[0], entries[2])))
    with pytest.raises(CheckFailedError, match="entry 2"):
        read_ledger(path)
    write_document(path, Ledger(entries=(msgspec.structs.replace(entries[0], scope="other"),)))
    with pytest.raises(CheckFailedError, match="entry 1"):
        read_ledger(path)


def test_an_older_copy_lacks_the_entry_that_a_result_cites(path):
    before, cited = path.read_bytes(), look(path, "a").digest
    assert read_ledger(path).holds(cited)
    path.write_bytes(before)
    assert not read_ledger(path).holds(cited)


def test_a_deleted_ledger_is_not_an_empty_one(path):
    path.unlink()
    with pytest.raises(CheckFailedError, match="missing"):
        look(path, "a")


def test_a_look_leaves_a_public_ledger_public(tmp_path):
    (plain := tmp_path / "plain").touch()
    start_ledger(path := tmp_path / "ledger.json")
    look(path, "a")
    assert path.stat().st_mode == plain.stat().st_mode


def test_looks_taken_at_once_wait_their_turn_and_keep_to_the_limit(path):
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(look, path, str(key), limit=5) for key in range(8)]
    refusals = [str(error) for attempt in attempts if (error := attempt.exception())]
    assert ["have all been taken" in text for text in refusals] == [True] * 3
    assert len(read_ledger(path).entries) == 5
