"""Writes docs/cli.md from the commands' own help: python -m scripts.cli_reference"""

import io
import re
from pathlib import Path

from cyclopts import App
from rich.console import Console

from witnesslab.cli.commands import APPS, COMMANDS, overview
from witnesslab.cli.parser import build_app

PAGE = Path(__file__).resolve().parents[1] / "docs" / "cli.md"
OPENING = """\
# Command reference

Generated from the commands' own help. With `--json`, a command prints exactly one JSON document on
stdout, an error included; progress goes to stderr.
"""


def commands(app: App, words=()):
    names = [name for name in app if not name.startswith("-")]
    for name in names:
        yield from commands(app[name], (*words, name))
    if not names:
        yield words


def place_in_table(words):
    listed = [tuple(entry[0].split()) for entry in COMMANDS + APPS]
    return listed.index(words if words in listed else words[:1])


def without_boxes(text):
    text = re.sub(r"(?m)^╰.*\n", "", text)
    text = re.sub(r"(?m)^╭─ (.*?) ─+╮", r"\1:", text)
    return re.sub(r"(?m) *│?$", "", re.sub(r"(?m)^│", " ", text)).strip()


def reference():
    app = build_app()
    sections = [OPENING, f"```text\n{overview()}\n```\n"]
    for words in sorted(commands(app), key=place_in_table):
        console = Console(file=io.StringIO(), width=100, color_system=None)
        app.help_print(words, console=console)
        text = without_boxes(console.file.getvalue())
        sections.append(f"## {' '.join(words)}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference())
