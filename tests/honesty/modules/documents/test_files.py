import zipfile

import pytest

from witnesslab.honesty.modules.documents import survey
from witnesslab.honesty.modules.documents.library import Library, Passage
from witnesslab.records.errors import InputError


def library(folder):
    return Library(folder, folder / "questions.txt")


def test_a_page_loses_its_furniture_and_its_rows_keep_their_headings(tmp_path):
    (tmp_path / "fees.html").write_text(
        "<title>Site</title><nav>Home</nav><script>var fee = 9</script><h1>Fees</h1>"
        "<p>Pay <b>5</b>&nbsp;<del>6</del>euros<sup>1</sup>.<ul><li><p>By card</p><li>By cash</ul>"
        "<table><tr><th>Plan<th>Fee<tr><td>Pro<td>8</table><footer>2020</footer>"
    )
    text = "Pay 5 euros^1.\n- By card\n- By cash\nPlan: Pro | Fee: 8"
    assert library(tmp_path).passages == [Passage("Fees", text)]


def test_stray_spaces_hide_neither_front_matter_nor_a_heading(tmp_path):
    page = "--- \ntitle: Returns \nowner: Anne\n--- \n\n##\u00a0Refunds\nWe pay in 5 days.\n"
    (tmp_path / "returns.md").write_text(page, encoding="utf-8")
    assert library(tmp_path).passages == [Passage("Returns > Refunds", "We pay in 5 days.")]


def test_a_word_file_keeps_its_headings_and_drops_what_was_struck_out(tmp_path):
    body = (
        '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Leave</w:t></w:r></w:p><w:p>'
        '<w:r><w:t xml:space="preserve">Staff get </w:t></w:r><w:del><w:r><w:delText>20</w:delText>'
        "</w:r></w:del><w:ins><w:r><w:t>25 days.</w:t></w:r></w:ins></w:p>"
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(tmp_path / "Policy.DOCX", "w") as file:
        xml = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        file.writestr("word/document.xml", xml)
    assert library(tmp_path).passages == [Passage("Leave", "Staff get 25 days.")]


def test_a_pdf_is_unwrapped_across_pages_without_its_footer(tmp_path):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    pages = [
        ["Cleaning", "Rinse the filter under warm running water once in every"],
        ["40 hours of use, and let it dry before you put it back."],
        ["Never use bleach on any part of the filter or its housing."],
    ]
    with rc_context({"pdf.use14corefonts": True}), PdfPages(tmp_path / "manual.pdf") as pdf:
        for number, lines in enumerate(pages, 1):
            figure = Figure()
            for at, line in enumerate([*lines, f"Page {number} of 3"]):
                figure.text(0.05, 0.9 - at / 10, line, weight="medium")
            pdf.savefig(figure)
    text = " ".join(lines[-1] for lines in pages)
    assert library(tmp_path).passages == [Passage("manual > Cleaning", text)]


def test_only_the_folders_own_documents_are_read(tmp_path):
    folder = tmp_path / "pages"
    (folder / "run").mkdir(parents=True)
    for name in (
        "a.md",
        "questions.txt",
        ".secret.md",
        "logo.png",
        "run/packet.json",
        "run/r.html",
    ):
        (folder / name).write_text(f"This is {name}.")
    (tmp_path / "elsewhere.txt").write_text("Not for the model.")
    (folder / "link.txt").symlink_to(tmp_path / "elsewhere.txt")
    (folder / "blank.txt").touch()
    found = library(folder)
    assert [passage.text for passage in found.passages] == ["This is a.md."]
    assert found.skipped == {
        "of another type": 1,
        "linked from outside the folder": 1,
        "without text": 1,
    }


@pytest.mark.parametrize(
    ("name", "cause"), [("a.pdf", "can't be read"), ("a.docx", "can't be read"), ("a.md", "UTF-8")]
)
def test_a_damaged_file_is_named(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"caf\xe9")
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        library(tmp_path)


def test_a_document_is_named_by_path_name_title_or_address(tmp_path):
    (tmp_path / "eu").mkdir()
    (tmp_path / "a.md").write_text("# Post\n\nPostage costs 5 euros.")
    (tmp_path / "eu/Rates.md").write_text("# Post in Europe\n\nPostage costs 5 euros.")
    table = tmp_path / "q.csv"
    for name in ("eu\\Rates.md", "rates", "Post in Europe", "https://help.example/eu/rates"):
        table.write_text(f"Question;Answer;Document\nWhat does postage cost?;5 euros;{name}\n")
        assert survey(tmp_path, table)[0].located.passage.title == "Post in Europe"
    table.write_text("question,answer,document\nWhat does postage cost?,5 euros,us.md\n")
    with pytest.raises(InputError, match=r'row 2: "document" is .*us\.md.* no document has'):
        survey(tmp_path, table)
