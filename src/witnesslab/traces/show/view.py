"""The views of a list of sessions, of whole sessions, and of a pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from witnesslab.render.blocks import (
    Block,
    Grid,
    Heading,
    Paragraph,
    Span,
    Summary,
    Text,
    View,
    listed,
)
from witnesslab.render.text import UNKNOWN, counted, dollars, label
from witnesslab.render.transcript import Mark
from witnesslab.traces.grouping.leaks import Leak
from witnesslab.traces.grouping.view import chain_text, link_text
from witnesslab.traces.labels.kinds import ErrorLabel
from witnesslab.traces.sessions import Session
from witnesslab.traces.show.results import (
    ListedSession,
    SessionList,
    SessionPair,
    ShownSession,
    ShownSessions,
)
from witnesslab.traces.transcripts import transcript_of

_FACTS = (
    *("task", "run", "parent", "workflow", "repository", "harness", "version", "model"),
    *("entities", "corrections", "started", "ended"),
)
_OUTCOMES = {True: Span("passed", "good"), False: Span("failed", "bad"), None: Span("")}
_OPENING, _LONGEST_VALUE, _DIFFERING_STEPS = 40, 200, 3


def list_view(found: SessionList, source: str = "STORE") -> View:
    headers = ("Session", "Task", "Steps", "Calls", "Tokens", "Tests", "Error at", "Opens with")
    rows = [_row(one) for one in found.sessions]
    used = [at for at in range(len(headers)) if any(row[at] not in ("", Span("")) for row in rows)]
    grid = Grid(
        [headers[at] for at in used],
        [[row[at] for at in used] for row in rows],
        [place for place, at in enumerate(used) if at not in (2, 3, 4)],
    )
    more = f"The list stops at {len(rows):,}. --limit 0 lists them all."
    withheld = f"Sessions that a study holds back, which are not listed: {found.withheld:,}."
    failed = sum(one.passed is False for one in found.sessions)
    wrong = sum(bool(one.error_steps) for one in found.sessions)
    doubts = [more] * (found.matching > len(rows)) + [withheld] * bool(found.withheld)
    summary = Summary(
        f"Of the {len(rows):,} listed, {failed:,} failed a trusted test and {wrong:,} had an error"
        " labelled.",
        " ".join(doubts) or "A session with neither may only be untested or unlabelled.",
        Span(f"witnesslab traces show {source} SESSION", "code"),
    )
    blocks: list[Block] = [summary, *[grid] * bool(rows)]
    part = f"{found.matching:,} of " * (found.matching < found.readable)
    return View(part + counted(found.readable, "session"), blocks, private=True)


def sessions_view(shown: ShownSessions, *, full: bool = False) -> View:
    """`full` unfolds long texts and, of a pair, shows every step that differs."""
    if shown.pair:
        first, second = shown.sessions
        blocks = [*_links(shown.pair, first.session, second.session)]
        blocks += _differences(shown.pair, first, second, full)
        return View(f"{first.session.id} and {second.session.id}", blocks, private=True)
    blocks, several = [_summary(shown.sessions, full)], len(shown.sessions) != 1
    for place, one in enumerate(shown.sessions):
        anchor = f"session-{place + 1}-step" if several else "step"
        blocks += [Heading(one.session.id)] * several
        blocks += [
            *_facts(one),
            transcript_of(one.session, _marks(one), anchor=anchor, unfolded=full),
        ]
    title = counted(len(shown.sessions), "session") if several else shown.sessions[0].session.id
    return View(title, blocks, private=True)


def _summary(shown: Sequence[ShownSession], full: bool) -> Summary:
    failed = sum(one.passed is False for one in shown)
    steps = sorted(step for one in shown for step in _marks(one))
    finding = f"Steps labelled wrong: {len(steps):,}. Sessions that failed a test: {failed:,}."
    if len(shown) == 1:
        tested = {True: "passed its trusted tests", False: "failed a trusted test"}
        marked = f"step {', '.join(map(str, steps))}" if steps else "no step"
        outcome = "has no test result" if shown[0].passed is None else tested[shown[0].passed]
        finding = f"It {outcome}, and labels mark {marked} as wrong."
    doubt = "This is what the import read from the file, and an unmarked step may still be wrong."
    then = "Name two sessions to see where they differ."
    return Summary(finding, doubt, "Add --full to unfold long texts. " * (not full) + then)


def _row(one: ListedSession) -> tuple[Text, ...]:
    errors = "" if one.error_steps is None else ", ".join(map(str, one.error_steps)) or "none"
    tokens = one.input_tokens, one.output_tokens
    return (
        Span(one.id, "code"),
        one.task or "",
        f"{one.steps:,}",
        f"{one.calls:,}",
        "" if None in tokens else f"{sum(filter(None, tokens)):,}",
        _OUTCOMES[one.passed],
        errors,
        _cut(one.opening, _OPENING),
    )


def _facts(shown: ShownSession) -> Iterator[Block]:
    session = shown.session
    if session.synthetic:
        yield Paragraph("This session is a synthetic fixture.", notice=True)
    calls = sum(len(step.calls) for step in session.steps)
    yield Paragraph(
        f"{counted(len(session.steps), 'step')} and {counted(calls, 'call')}."
        f" Tokens in: {_field(session, 'input_tokens')}; out: {_field(session, 'output_tokens')}."
        f" Cost: {_field(session, 'cost')}."
    )
    known = [
        f"{label(name)}: {_field(session, name)}." for name in _FACTS if getattr(session, name)
    ]
    yield Paragraph(
        " ".join([*known, f"From {', '.join(filter(None, [shown.file, shown.place]))}."])
    )
    tests = [
        f"{event.name}: {event.status}{'' if event.reward is None else f', {event.reward:g}'}"
        f" ({event.source})"
        for event in shown.test_events
    ]
    yield from listed("Trusted tests", tests, 10)
    yield from listed("Labels", [_label_text(each) for each in shown.labels])


def _label_text(given: ErrorLabel) -> str:
    steps = f"error at step {', '.join(map(str, given.steps))}" if given.steps else "no error"
    aside = f"; set aside: {given.problem}" if given.problem else ""
    return f"{steps} (target {given.target}, {given.origin}, by {given.labelled_by}){aside}"


def _marks(shown: ShownSession) -> dict[int, list[Mark]]:
    marks = defaultdict(list)
    for given in shown.labels:
        kind = "error" if given.target == "any" else f"{given.target} error"
        for step in () if given.problem else given.steps:
            marks[step].append(Mark(f"{kind}, by {given.labelled_by}", "bad"))
    return marks


def _links(pair: SessionPair, first: Session, second: Session) -> Iterator[Block]:
    finding = "in one group, which a split keeps together" if pair.same_group else "not linked"
    yield Summary(
        Span(f"They are {finding}.", "strong"),
        f"Similarity of their text, as near duplicates are judged: {pair.similarity:g}. They may"
        " also be related in ways that no link checks.",
        "Read where they differ, below, or name one of them to read it whole.",
    )
    lines: list[Text] = [f"{first.id} {link_text(*link)} {second.id}" for link in pair.links]
    lines += [chain_text(Leak(first.id, "", pair.chain), splits=False)] * bool(pair.chain)
    yield from listed("What links them", lines)


def _differences(
    pair: SessionPair, first: ShownSession, second: ShownSession, full: bool
) -> Iterator[Block]:
    both, names = (first, second), (first.session.id, second.session.id)
    rows: list[tuple[Text, ...]] = [
        (label(name), *(_field(one.session, name) for one in both))
        for name in pair.differing_fields
    ]
    if first.passed != second.passed:
        rows.append(("Trusted tests", *(_OUTCOMES[one.passed] for one in both)))
    if len(set(labels := ["; ".join(map(_label_text, one.labels)) for one in both])) > 1:
        rows.append(("Labels", *labels))
    rows += [
        ("Same steps" if each.same else "Other steps", _range(*each.first), _range(*each.second))
        for each in pair.stretches
    ]
    yield Heading("Where they differ")
    yield Grid(("", *names), rows, range(3))
    differing = [each for each in pair.stretches if not each.same]
    for stretch in differing if full else differing[:1]:
        for one, ends in zip(both, (stretch.first, stretch.second), strict=True):
            if steps := range(*ends)[: None if full else _DIFFERING_STEPS]:
                yield Heading(f"{one.session.id}, from step {steps[0]}", 3)
                yield transcript_of(one.session, _marks(one), steps=steps, unfolded=full)
    if differing and not full:
        yield Paragraph("\nThis is where they first part. --full shows every step that differs.")


def _range(start: int, end: int) -> str:
    return "none" if start == end else str(start) + f" to {end - 1}" * (end - start > 1)


def _field(session: Session, name: str) -> str:
    match value := getattr(session, name):
        case None:
            return UNKNOWN
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S} UTC"
        case tuple() if name == "entities":
            value = ", ".join(f"{each.kind} {each.value}" for each in session.entities)
        case tuple():
            value = ", ".join(value)
        case _ if name == "cost":
            return dollars(value)
        case _ if name.endswith("tokens"):
            return f"{value:,}"
    return _cut(str(value), _LONGEST_VALUE) or "none"


def _cut(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
