"""A gate's checks as JUnit XML and as a Markdown summary, for continuous integration."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from witnesslab.claims.verdict import Verdict
from witnesslab.records.files import require_replaceable, write_atomic
from witnesslab.render.blocks import (
    Block,
    Bullets,
    Check,
    Checks,
    Paragraph,
    Span,
    Style,
    Text,
    View,
    linked,
)
from witnesslab.render.markdown import view_markdown
from witnesslab.render.text import label, printable

_STYLES: dict[str, Style] = {"supported": "good", "inconclusive": "warn"}


def verdict_checks(claim: str, verdict: Verdict) -> list[Check]:
    """A check for each reason. Anything short of support fails, as it does in the exit status."""
    return [
        Check(
            claim,
            reason.code,
            "passed" if reason.status == "supported" else "failed",
            f"{reason.status.replace('_', ' ')}: {reason.text}",
        )
        for reason in verdict.reasons
    ]


def verdict_block(
    claim: str,
    verdict: Verdict,
    notes: Sequence[str] = (),
    counts: Mapping[str, Sequence[Text]] = {},
) -> Checks:
    """A verdict's reasons, as a list to read and as a gate's checks.

    `counts` has, by a reason's code, the phrases in it whose figures open cases.
    """
    reasons = [
        (
            Span(label(one.status), _STYLES.get(one.status, "bad")),
            *linked(f": {one.text}", *counts.get(one.code, ())),
        )
        for one in verdict.reasons
    ]
    return Checks(verdict_checks(claim, verdict), notes, [Bullets(reasons)])


def write_checks(view: View, *, junit: Path | None, summary: Path | None) -> None:
    """Write a view's checks where asked. The summary is appended, as CI steps share one file."""
    found = view.every(Checks)
    checks = [check for block in found for check in block.checks]
    notes = [note for block in found for note in block.notes]
    if junit:
        require_replaceable(junit, ".xml")
        write_atomic(junit, junit_xml(view.title, checks))
    if summary:
        summary.parent.mkdir(parents=True, exist_ok=True)
        with summary.open("a", encoding="utf-8") as file:
            file.write(gate_markdown(view.title, checks, notes))


@contextmanager
def failing_until_judged(junit: Path | None, summary: Path | None) -> Iterator[None]:
    """A gate that is cut short, even by a kill, must leave a failure and not an earlier pass.

    The cause isn't copied, since it may quote a reply and these files are passed around.
    """
    why = "The command ended before it had a verdict. Its own output says why."
    view = View("No verdict", [Checks([Check("witnesslab", "finished", "failed", why)])])
    write_checks(view, junit=junit, summary=None)
    try:
        yield
    except BaseException:
        write_checks(view, junit=junit, summary=summary)
        raise


def junit_xml(title: str, checks: Sequence[Check]) -> bytes:
    counts = Counter(check.status for check in checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=_xml_text(title),
        tests=str(len(checks)),
        failures=str(counts["failed"]),
        errors="0",
        skipped=str(counts["skipped"]),
    )
    for group, name, status, detail in checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=_xml_text(group), name=_xml_text(name)
        )
        if status == "passed":
            ElementTree.SubElement(case, "system-out").text = _xml_text(detail)
        else:
            tag = "failure" if status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=_xml_text(detail))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def gate_markdown(title: str, checks: Sequence[Check], notes: Sequence[str] = ()) -> str:
    counts = Counter(check.status for check in checks)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    failures_first = sorted(checks, key=lambda check: check.status != "failed")
    blocks: list[Block] = [*map(Paragraph, notes), Checks(failures_first)]
    return view_markdown(View(f"{title}: {tally or 'no checks'}", blocks), level=2) + "\n"


def _xml_text(text: str) -> str:
    """XML 1.0 has no way to write control characters or these two code points."""
    return printable(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
