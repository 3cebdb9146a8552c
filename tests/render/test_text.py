from witnesslab.render.blocks import (
    Grid,
    View,
)
from witnesslab.render.terminal import print_view
from witnesslab.render.text import markdown_text, percent


def test_rate_short_of_the_ends_is_never_shown_as_zero_or_all():
    assert [percent(v) for v in (0, 1e-5, 0.99999, 1, None)] == [
        "0.0%",
        "<0.1%",
        ">99.9%",
        "100.0%",
        "unknown",
    ]


def test_text_cannot_steer_a_terminal(capsys):
    print_view(View("Names", [Grid(["name"], [["[red]x[/red]\x1b[2J"]])]))
    assert "[red]x[/red]\\x1b[2J" in capsys.readouterr().out


def test_text_cannot_break_out_of_a_markdown_cell():
    assert markdown_text("a|b\n[c](d) <i>") == r"a\|b \[c\](d) \<i\>"
