import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.files import atomic_writer, read_jsonl, write_atomic


def test_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    write_atomic(path, "old")

    def fail_halfway():
        with atomic_writer(path) as file:
            file.write(b"new")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail_halfway()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_bad_line_is_named_with_blank_lines_counted(tmp_path):
    path = tmp_path / "numbers.jsonl"
    path.write_bytes(b"\xef\xbb\xbf1\r\n\r\nnope\r\n")
    lines = read_jsonl(path, int)
    assert next(lines) == (1, 1)
    with pytest.raises(InputError, match=r"numbers\.jsonl, line 3"):
        next(lines)
