from witnesslab.records import installation as module
from witnesslab.records.installation import differences, installation


def test_checkouts_of_one_version_differ_by_their_code_but_not_by_line_endings(
    tmp_path, monkeypatch
):
    def with_code(code):
        (tmp_path / "checker.py").write_bytes(code)
        return installation.__wrapped__()

    monkeypatch.setattr(module, "_PACKAGE", tmp_path)
    assert differences(with_code(b"a = 1\n"), with_code(b"a = 1\r\n")) == []
    [found] = differences(with_code(b"a = 1\n"), with_code(b"a = 2\n"))
    assert found.startswith("witnesslab ")


def test_a_worker_needs_our_plugins_and_may_have_more():
    assert differences({"a": "1", "b": "1"}, {"b": "2", "c": "1"}) == [
        "a missing there, 1 here",
        "b 2 there, 1 here",
    ]
