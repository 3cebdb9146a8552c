import hashlib

import pytest

from witnesslab.records.documents import Document, Sealed, read_document, write_document
from witnesslab.records.errors import CheckFailedError, InputError


class Note(Sealed, frozen=True, kw_only=True, tag="note/v1"):
    text: str


class Memo(Document, frozen=True, kw_only=True, tag="memo/v1"):
    text: str


def test_digest_is_the_hash_of_the_file_with_the_digest_left_empty(tmp_path):
    path = tmp_path / "note.json"
    stored = write_document(path, Note(text="héllo"))
    blank = path.read_text().replace(stored.digest, "")
    assert hashlib.sha256(blank.encode()).hexdigest() == stored.digest
    assert read_document(path, Note) == stored


def test_any_changed_byte_is_refused_by_name(tmp_path):
    path = tmp_path / "note.json"
    write_document(path, Note(text="hello"))
    original = path.read_bytes()
    for position in range(len(original)):
        changed = bytearray(original)
        changed[position] ^= 1
        path.write_bytes(changed)
        with pytest.raises(CheckFailedError, match=r"note\.json"):
            read_document(path, Note)


def test_another_format_is_named(tmp_path):
    write_document(tmp_path / "note.json", Note(text="hello"))
    with pytest.raises(InputError, match=r"'note/v1', but 'memo/v1'"):
        read_document(tmp_path / "note.json", Memo)
