"""A result is worded once, and every output shows those words."""

import io
import pkgutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from witnesslab import import_traces
from witnesslab.api.results import VIEWS, save_result
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile import view as profile_views
from witnesslab.records.errors import InputError
from witnesslab.render import blocks as b
from witnesslab.render.charts import IntervalRow, Intervals, interval_chart
from witnesslab.render.html import view_html
from witnesslab.render.junit import write_checks
from witnesslab.render.markdown import view_markdown
from witnesslab.render.terminal import print_view
from witnesslab.render.transcript import Transcript, TranscriptTurn
from witnesslab.traces import audit_traces
from witnesslab.traces.synthetic.suite import write_suite


def test_section_added_in_one_file_reaches_the_terminal_the_page_and_markdown(
    cli, tmp_path, monkeypatch
):
    run, before = tmp_path / "run", profile_views._delivery
    section = [b.Heading("Weather"), b.Grid(("Sky", "Days"), [("overcast", "417")])]
    monkeypatch.setattr(profile_views, "_delivery", lambda profile: [*before(profile), *section])
    done = evaluate(run, simulation="oracle", selection=Selection(modules=["bounded"], families=2))
    save_result(done.profile, tmp_path / "profile.md")
    files = run / "report.html", tmp_path / "profile.md"
    for form in (cli("score", run).out, *(file.read_text() for file in files)):
        assert form.index("Weather") < form.index("Sky") < form.index("overcast")


def every_kind_of_text(text):
    rich = ("before ", b.Span(text, "code", note=text), b.Span(text, "quote"))
    inner = [b.Paragraph(rich), b.Bullets([text]), b.Verbatim(text)]
    return b.View(
        text,
        [
            *[b.Heading(text)] * 5,
            b.Summary(text, rich, text),
            b.Columns([(text, inner)]),
            interval_chart(Intervals([IntervalRow(text, 0.5, 0.2, 0.7)], text), text),
            b.Grid([text], [[text], [rich]], folded=text),
            b.Checks([b.Check(text, text, "failed", text)]),
            b.Fold(text, inner, opened=True),
        ],
    )


def test_text_stays_text_in_every_block_of_a_page(page):
    text = '"></table><img src=x>{0}'
    page.set_content(view_html(every_kind_of_text(text)))
    assert page.locator("img").count() == 0
    for place in (
        "h1",
        "h2",
        "nav a",
        ".summary p",
        ".label",
        ".axis",
        "summary",
        "li",
        "pre",
        "q",
        "small",
        "td",
    ):
        assert page.locator(place).first.text_content() == text


def test_terminal_gives_the_gist_and_says_how_much_it_cut(capsys):
    view = b.View(
        "Title",
        [
            b.Grid(("Shown", "Extra"), [("a", "x"), ("second", "y")], detail_columns=(1,), most=1),
            b.Bullets(["one", "two", "three"], most=1, left_out=5),
            b.Paragraph(b.Span("value", note="small print")),
            b.Fold("Folded", [b.Paragraph("tucked")]),
            b.Detail([b.Paragraph("fine point")]),
        ],
    )
    print_view(view)
    printed = capsys.readouterr().out
    assert "and 1 more" in printed
    assert "and 7 more" in printed
    for words in ("Extra", "second", "three", "small print", "tucked", "fine point"):
        assert words not in printed
        assert words in view_html(view)
        assert words in view_markdown(view)


def test_our_own_signs_are_spelled_out_on_an_ascii_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii"))
    talk = Transcript([TranscriptTurn("system", "word " * 900, 0), TranscriptTurn("user", "Hi", 1)])
    print_view(b.View("a → b", [b.Grid(["Loss ↓"], [["1\u00a0worse…"]]), talk]))
    out.flush()
    for words in (b"a -> b", b"Loss (lower)", b"1 worse...", b"| Hi"):
        assert words in out.buffer.getvalue()


def test_checks_reach_junit_from_inside_a_fold(tmp_path):
    view = b.View("Gate", [b.Fold("More", [b.Checks([b.Check("g", "deep", "failed", "why")])])])
    write_checks(view, junit=tmp_path / "gate.xml", summary=None)
    assert ElementTree.parse(tmp_path / "gate.xml").find(".//failure").get("message") == "why"


@pytest.mark.parametrize(("kind", "view"), VIEWS.items())
def test_each_result_is_listed_under_its_real_home_with_a_view(kind, view):
    result = pkgutil.resolve_name(f"witnesslab.{kind}")
    assert f"{result.__module__}:{result.__name__}" == f"witnesslab.{kind}"
    assert callable(pkgutil.resolve_name(f"witnesslab.{view}"))


def test_saved_audit_is_readable_by_its_owner_only(tmp_path):
    import_traces(write_suite(tmp_path / "suite").traces, tmp_path / "store")
    files = tmp_path / "audit.html", tmp_path / "audit.md"
    save_result(audit_traces(tmp_path / "store"), *files)
    assert [file.stat().st_mode & 0o077 for file in files] == [0, 0]


def test_saving_what_is_no_result_is_refused(tmp_path):
    with pytest.raises(InputError, match="A dict is not a result"):
        save_result({}, tmp_path / "page.html")


def test_no_view_loads_the_libraries_that_only_pages_need():
    script = (
        "import pkgutil, sys; from witnesslab.api.results import VIEWS\n"
        "for view in VIEWS.values(): pkgutil.resolve_name(f'witnesslab.{view}')\n"
        "sys.exit(bool({'matplotlib', 'jinja2'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
