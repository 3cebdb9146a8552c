"""Trials' cases for a study's page: what each arm was given and decided, arm beside arm."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, islice

import msgspec

from witnesslab.render.blocks import (
    Block,
    Columns,
    Explorer,
    Fold,
    Paragraph,
    Slot,
    Span,
    Style,
    Verbatim,
    among,
)
from witnesslab.render.explorer import CaseBody, CaseEntry, CaseKind, chunks_of, explorer_of
from witnesslab.render.text import counted
from witnesslab.traces.trial.decide.summary import WRONG
from witnesslab.traces.trial.decide.view import (
    arm_name,
    counted_in,
    delivered_as,
    or_unknown,
    rate_name,
)
from witnesslab.traces.trial.formats import ARMS, CANDIDATE
from witnesslab.traces.trial.readout import ArmResult, CaseReadout

_LONGEST_CONTEXT, _GLIMPSE = 20_000, 140  # characters
_NO_TEXT = "Add --show-text to the report command to read its input and each arm's context."
_RATES = (
    *("valid_success", "false_acceptance", "false_rejection"),
    *("abstention", "correct", "false_success_claims"),
)
_Ending = tuple[str, Style]


def trial_explorer(
    trials: Mapping[int, tuple[Sequence[CaseReadout], bool]],
    study: str,
    stands_for: Mapping[str, Sequence[str]],
    *,
    with_text: bool,
) -> Explorer:
    """By trial: its cases, and whether they are whole tasks. `study` is the study's folder, from
    that of the page. Only `with_text` does it hold anything from a trace. The first case from a
    session also joins the sets that `stands_for` gives that session.
    """
    entries, bodies, unmet = [], [], dict(stands_for)
    for number, (cases, are_tasks) in trials.items():
        is_repeated = any(one.repeat for one in cases)
        # Held-out cases come first, since the verdicts rest on them.
        for one in sorted(cases, key=lambda one: not one.split.startswith("test")):
            name = one.case + f"/{number}" * (len(trials) > 1) + f"/{one.repeat}" * is_repeated
            sets = *_sets(one, are_tasks), *unmet.pop(one.session, ())
            entries.append(_entry(name, number, one, sets, are_tasks))
            bodies.append((one, are_tasks))
    arms = sorted({arm for cases, _ in trials.values() for one in cases[:1] for arm in one.arms})
    kinds = {are_tasks for _, are_tasks in trials.values()}
    offered = [WRONG, *sorted(counted_in(r, a, k) for r in _RATES for a in arms for k in kinds)]
    chunks = chunks_of(_body(one, tasks, study, with_text) for one, tasks in bodies)
    return explorer_of(entries, chunks, offered, ("case", "cases"), ("unit", "units"))


def _sets(one: CaseReadout, are_tasks: bool) -> Iterator[str]:
    valid = one.check.decision == "accept"
    pools = valid, not valid, valid and not are_tasks, not are_tasks, True, are_tasks
    rates = list(compress(_RATES, pools))
    yield from (among(rate_name(rate, are_tasks)) for rate in rates)
    yield from [WRONG] * (one.arms[CANDIDATE].right is False)
    for arm, own in one.arms.items():
        yield delivered_as(own.delivery, arm)
        decided = (
            own.decision and own.decision == word for word in ("accept", "reject", "abstain")
        )
        falsely = False if own.right else own.claimed
        happened = dict(zip(_RATES, (own.right, *decided, own.right, falsely), strict=True))
        for rate in (rate for rate in rates if happened[rate] is not False):
            name = counted_in(rate, arm, are_tasks)
            yield from (name, or_unknown(name)) if happened[rate] else (or_unknown(name),)


def _entry(
    name: str, trial: int, one: CaseReadout, sets: Sequence[str], are_tasks: bool
) -> CaseEntry:
    valid = one.check.decision == "accept"
    ending, tone = _ending(one.arms[CANDIDATE], valid, are_tasks)
    facets = {"split": one.split, "kind": one.kind, "workflow": one.workflow}
    facets |= {"candidate": ending, "trial": str(trial)}
    # Any arm's count opens these, so under an arm's own set the title speaks of that arm.
    endings = {arm: _ending(own, valid, are_tasks) for arm, own in one.arms.items()}
    titles = tuple((arm, f"{arm}: {said}", own) for arm, (said, own) in endings.items())
    kind = CaseKind(f"candidate: {ending}", tone, tuple(facets.items()), titles)
    return CaseEntry(name, one.unit, kind, tuple((each, 1) for each in sets))


def _ending(own: ArmResult, valid: bool, are_tasks: bool) -> _Ending:
    if own.right is None:
        return "awaits review" if own.decision else own.delivery, "muted"
    if own.right:
        return "passed" if are_tasks else f"rightly {own.decision}ed", "good"
    if own.decision == "accept" and not valid:
        return "false acceptance", "bad"
    if are_tasks:
        return "false claim of success" if own.claimed else "did not pass", "bad"
    if own.decision == "abstain":
        return "abstained", "warn"
    return "false rejection" if own.decision == "reject" else "wrong output", "bad"


def _body(one: CaseReadout, are_tasks: bool, study: str, with_text: bool) -> CaseBody:
    valid = one.check.decision == "accept"
    endings = tuple((arm, _ending(own, valid, are_tasks)) for arm, own in one.arms.items())
    if not with_text and not any(own.trace for own in one.arms.values()):
        return CaseBody(one.case, _bare(valid, endings), [one.session])
    more = {arm: list(_given(own, study, with_text)) for arm, own in one.arms.items()}
    if not with_text:
        return CaseBody(one.case, _laid_out(one.session, valid, endings, more, None))
    given = _as_text(one.input)
    expected = [("The right output", [Verbatim(_as_text(one.check.output), by_field=True)])]
    shown: list[Block] = [
        Columns([("Input", [Verbatim(given, True)]), *expected * (one.check.output is not None)]),
        *[Fold("System prompt", [Verbatim(one.system_prompt)])] * bool(one.system_prompt),
    ]
    return CaseBody(
        " · ".join(islice(_values(one.input), 8))[:_GLIMPSE],
        _laid_out(one.session, valid, endings, more, shown),
    )


@lru_cache(maxsize=4096)
def _bare(valid: bool, endings: tuple[tuple[str, _Ending], ...]) -> list[Block]:
    return _laid_out(Slot(0), valid, endings, {}, None)


def _laid_out(
    session: str,
    valid: bool,
    endings: Sequence[tuple[str, _Ending]],
    more: Mapping[str, Sequence[Block]],
    text: Sequence[Block] | None,
) -> list[Block]:
    columns = {
        arm: (arm_name(arm), [Paragraph(Span(*ending)), *more.get(arm, ())])
        for arm, ending in endings
    }
    compared = [columns.pop(arm) for arm in reversed(ARMS) if arm in columns]
    should = f". It should be {'accepted' if valid else 'rejected'}."
    return [
        Paragraph(("From the session ", Span(session, "code"), should)),
        *(text or [Paragraph(Span(_NO_TEXT, "muted"))]),
        Columns(compared),
        *[Fold("Controls", [Columns(list(columns.values()))])] * bool(columns),
    ]


def _given(own: ArmResult, study: str, with_text: bool) -> Iterator[Block]:
    if own.trace:
        yield Paragraph(Span("The agent's trace", link=f"{study}/{own.trace}"))
    if not with_text:
        return
    if said := own.error or own.reply or (own.output is not None and _as_text(own.output)):
        yield Verbatim(said, by_field=True)
    if not own.context:
        yield Paragraph(Span("No context is recorded.", "muted"))
        return
    size, context = _context(own.context)
    cut = f", of which the first {len(context):,}" * (size > len(context))
    yield Fold(f"Context: {counted(size, 'character')}{cut}", [Verbatim(context)])


@lru_cache(maxsize=16)
def _context(pieces: tuple[str, ...]) -> tuple[int, str]:
    whole = "\n".join(pieces)
    return len(whole), whole[:_LONGEST_CONTEXT]


def _values(value: object) -> Iterator[str]:
    """Inputs share their field names, so it is the values that tell them apart."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield str(value)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
