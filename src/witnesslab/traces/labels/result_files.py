"""Trusted test events from JUnit XML, or from a table of a harness's rewards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, read_table
from witnesslab.traces.labels.attaching import (
    Attached,
    SessionFinder,
    record_input,
    rejected_row,
)
from witnesslab.traces.labels.cells import SESSION, reward_in
from witnesslab.traces.labels.kinds import TrustedEvent, reward_event
from witnesslab.traces.readers.reader import cause_of
from witnesslab.traces.store.manifest import Rejected, refusal
from witnesslab.traces.store.writing import StoreChange

MAX_REPORT_BYTES = 256 * 2**20


def attach_results(
    change: StoreChange,
    files: Sequence[Path],
    finder: SessionFinder,
    session: str | None,
    *,
    skip_bad: bool,
) -> Attached:
    paths = [
        one for path in files for one in (sorted(path.rglob("*.xml")) if path.is_dir() else [path])
    ]
    if not paths:
        raise InputError.at(files[0], None, "holds no .xml reports.")
    rejected: list[Rejected] = []
    events: list[TrustedEvent] = []
    for path in paths:
        if path.suffix.lower() == ".xml":
            try:
                events += _junit_events(path, finder, session)
            except ValueError as error:
                rejected.append(Rejected(str(path), None, cause_of(error)))
        elif session:
            raise InputError.at(path, None, "names its own sessions, so --session can't apply.")
        else:
            events += _reward_events(path, finder, rejected)
    if rejected and not skip_bad:
        raise refusal(rejected)
    held = set(change.before.test_events())
    new = [event for event in dict.fromkeys(events) if event not in held]
    change.add_records("tests/events", new)
    for path in paths:
        record_input(change, path, "tests", session, rejected)
    return Attached(len(new), len(events) - len(new), rejected)


def _reward_events(
    path: Path, finder: SessionFinder, rejected: list[Rejected]
) -> Iterator[TrustedEvent]:
    rows = list(read_table(path, [SESSION, Column("reward")]))
    if not rows:
        raise InputError.at(path, None, "has no rewards under its header.")
    for row in rows:
        try:
            reward = reward_in(row, "reward")
            yield reward_event(finder.find(row.key("session")), reward, path.name)
        except (ValueError, InputError) as error:
            rejected.append(rejected_row(row, error))


class _WithoutDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without limit. Remove it")


def _junit_events(path: Path, finder: SessionFinder, session: str | None) -> list[TrustedEvent]:
    if path.stat().st_size > MAX_REPORT_BYTES:
        raise ValueError(f"it is over the limit of {MAX_REPORT_BYTES >> 20} MB")
    try:
        root = ElementTree.parse(path, ElementTree.XMLParser(target=_WithoutDoctype())).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML ({error})") from None
    events = []
    seen: Counter[tuple[str, str]] = Counter()
    pending = [(root, path.stem)]
    while pending:
        element, inherited = pending.pop()
        own = element.find("properties/property[@name='session']")
        name = inherited if own is None else own.get("value", "")
        if element.tag != "testcase":
            pending += [(child, name) for child in reversed(element)]
            continue
        owner = _owner(finder, session or name)
        test = "::".join(filter(None, [element.get("classname"), element.get("name")]))
        # Two cases of one report are two events, even under one name.
        seen[owner, test] += 1
        test += f" #{seen[owner, test]}" if seen[owner, test] > 1 else ""
        events.append(
            TrustedEvent(session=owner, name=test, status=_status(element), source=path.name)
        )
    if not events:
        raise ValueError("it holds no <testcase>")
    return events


def _owner(finder: SessionFinder, name: str) -> str:
    try:
        return finder.find(name)
    except ValueError as error:
        advice = 'Name the file for its session, give it a "session" property, or pass --session'
        raise ValueError(f"{error}. {advice}") from None


def _status(case: ElementTree.Element) -> Literal["passed", "failed", "skipped"]:
    marks = {child.tag for child in case} | {case.get("status", "")}
    if marks & {"failure", "error", "fail", "failed"}:
        return "failed"
    return "skipped" if marks & {"skipped", "notrun", "disabled"} else "passed"
