from markdown_it import MarkdownIt

from witnesslab.render.blocks import View
from witnesslab.render.html import view_html
from witnesslab.render.markdown import view_markdown
from witnesslab.render.terminal import print_view
from witnesslab.render.transcript import Mark, Transcript, TranscriptTurn, parts_of

AWKWARD = '\n```\n"></div><img src=x>{0} [red]\x1b[2J\n9  user\n# title'


def everywhere(text):
    marks = [Mark(text, "bad")]
    turns = [
        TranscriptTurn("system", text * 9, 0),
        TranscriptTurn("assistant", text, 1, text, text, [(text, text)], [text], marks),
    ]
    return View("A session", [Transcript(turns, "step")])


def test_a_page_folds_the_system_prompt_and_keeps_text_as_text(page):
    page.set_content(view_html(everywhere(AWKWARD)))
    assert page.locator("img").count() == 0
    for place in (".text", ".reasoning", ".call", ".result", ".who .bad"):
        assert page.locator(f"#step-1 {place}").text_content() == AWKWARD
    assert not page.locator("#step-0 .text").is_visible()
    page.click("#step-0 summary")
    assert page.locator("#step-0 .text").is_visible()


def test_text_cannot_pose_as_a_turn_or_steer_a_terminal(capsys):
    print_view(everywhere(AWKWARD))
    out = capsys.readouterr().out
    unindented = [line[:9] for line in out.splitlines() if line and not line.startswith("  ")]
    assert unindented == ["A session", "0  system", "1  assist"]
    assert ("\x1b" in out, "[red]" in out) == (False, True)


def test_text_stays_text_in_markdown():
    html = MarkdownIt().render(view_markdown(everywhere(AWKWARD)))
    assert ("<img" in html, html.count("<h1>"), html.count("<pre>")) == (False, 1, 5)


def test_a_call_has_a_line_for_each_argument_with_its_value_as_written():
    calls = [("edit", '{"code":"a\\nb","id":"7","n":1.10,"to":[1,{"x":null}]}'), ("sh", "ls -l")]
    assert [part.text for part in parts_of(TranscriptTurn("assistant", calls=calls), False)] == [
        'code: \n  a\n  b\nid: "7"\nn: 1.10\nto: [1, {"x": null}]',
        "ls -l",
    ]


def test_a_compact_turn_folds_long_data_and_gives_each_entry_a_line():
    entry = f'{{"seat": "{"A" * 160}"}}'
    turn = TranscriptTurn("tool", f'{{"id":7,"legs":[{entry},{entry}]}}', compact=True)
    (part,) = parts_of(turn, False)
    assert (part.text, part.folded) == (f"id: 7\nlegs: \n  - {entry}\n  - {entry}", True)
    (part,) = parts_of(TranscriptTurn("tool", "[INFO] " * 50, compact=True), False)
    assert (part.text, part.folded) == ("[INFO] " * 50, False)
