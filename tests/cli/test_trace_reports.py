import pytest


@pytest.mark.parametrize("command", [("audit",), ("rank", "--cross-validate", 2)])
def test_report_is_not_written_over_a_file_of_another_kind(cli, tmp_path, command):
    traces = tmp_path / "traces.jsonl"
    traces.write_text(original := '{"id": "a", "steps": [{"role": "user", "text": "Hello"}]}\n')
    cli("traces", "import", traces, "--output", tmp_path / "store")
    finished = cli("traces", command[0], tmp_path / "store", *command[1:], "--report", traces)
    assert (finished.status, "traces.jsonl" in finished.err) == (2, True)
    assert traces.read_text() == original
