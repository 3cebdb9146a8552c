"""A gate's checks as JUnit XML and as a Markdown summary, for continuous integration."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from witnesslab.claims.verdict import Verdict
from witnesslab.records.files import require_replaceable, write_atomic
from witnesslab.render.text import markdown_table, markdown_text, printable


class Check(NamedTuple):
    group: str
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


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


def write_gate(
    title: str,
    checks: Sequence[Check],
    *,
    junit: Path | None,
    summary: Path | None,
    notes: Sequence[str] = (),
) -> None:
    """Write the files that were asked for. The summary is appended, as CI steps share one file."""
    if junit:
        require_replaceable(junit, ".xml")
        write_atomic(junit, junit_xml(title, checks))
    if summary:
        summary.parent.mkdir(parents=True, exist_ok=True)
        with summary.open("a", encoding="utf-8") as file:
            file.write(gate_markdown(title, checks, notes))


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
    rows = [
        (check.group, check.name, check.status, check.detail)
        for check in sorted(checks, key=lambda check: check.status != "failed")
    ]
    blocks = [
        f"## {markdown_text(title)}: {tally or 'no checks'}",
        *map(markdown_text, notes),
        markdown_table(("Group", "Check", "Result", "Detail"), rows),
    ]
    return "\n\n".join(blocks) + "\n\n"


def _xml_text(text: str) -> str:
    """XML 1.0 has no way to write control characters or these two code points."""
    return printable(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
