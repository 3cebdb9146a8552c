import pytest

from witnesslab.records.tables import read_table, write_csv


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,'=1+1\n",
        "id,text\r\n1,'=1+1\r\n",
        '"id","text"\n"1","\'=1+1"\n',
        '"id","text"\r\n"-x","\'=1+1"\r\n',
        '"id";"text"\r\n"1";"\'=1+1"\r\n',
    ],
)
def test_an_apostrophe_in_someone_elses_file_is_text(tmp_path, content):
    (tmp_path / "theirs.csv").write_bytes(content.encode())
    assert [row.text("text") for row in read_table(tmp_path / "theirs.csv", ["text"])] == ["'=1+1"]


def test_our_own_guards_come_off(tmp_path):
    texts = ["=1+1", "'=1+1", "-a\r\nb", "'tis", "a,True,b"]
    write_csv(
        tmp_path / "ours.csv", ["n", "ok", "gap", "text"], [(-1, True, None, t) for t in texts]
    )
    assert [row.text("text") for row in read_table(tmp_path / "ours.csv", ["text"])] == texts
