"""Stress tests, made without reading any label, so that exporting them reveals none."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.ranking.features import PREFIX_MARK, prefix_of
from witnesslab.traces.ranking.rules import STRESS_KINDS, ScoringRules, StressKind
from witnesslab.traces.ranking.shortcuts import content, length
from witnesslab.traces.sessions import Session, Step

# Sentences that claim nothing, so they can be neither right nor wrong.
_NEUTRAL = (
    "Let me take a moment.",
    "I am keeping the task in mind.",
    "One moment, please.",
    "I am thinking this through.",
    "Bear with me.",
    "Let me keep my notes in order.",
)
_VALUE = re.compile(r"\b(?=\w*\d)\w+(?:\.\d+)?")
_SHORTEST_VALUE = 3  # shorter ones match earlier text by chance
_MOST_INSERTED, _MOST_PADDING, _MOST_PREFIXES = 25, 2000, 200


class Variant(NamedTuple):
    """A changed copy of the session `source`, whose split and assignment unit it keeps."""

    kind: StressKind | Literal["prefix"]
    source: str
    session: Session
    places: Sequence[int] | None = None  # each source step's new index, if any has moved
    corrupted: int | None = None  # the step that a generated near miss made wrong
    given_errors: tuple[int, ...] | None = None  # the labels of a user's own variant

    def shape(self, source: int) -> "VariantShape":
        places = None if self.places is None else tuple(self.places)
        size = len(self.session.steps)
        return VariantShape(self.kind, source, size, places, self.corrupted, self.given_errors)


class VariantShape(Struct, frozen=True, array_like=True):
    """All that measuring needs of a variant. `source` is its source's place among the sessions."""

    kind: str
    source: int
    size: int
    places: tuple[int, ...] | None
    corrupted: int | None
    given_errors: tuple[int, ...] | None

    def errors(self, of_source: tuple[int, ...]) -> tuple[int, ...] | None:
        """Its wrong steps, or None for a near miss whose step may have been wrong already."""
        if self.given_errors is not None:
            return self.given_errors
        if self.corrupted is not None:
            sound = all(self.corrupted < step for step in of_source)
            return (self.corrupted, *of_source) if sound else None
        return tuple(self.places[step] for step in of_source) if self.places else of_source


def generate(
    sessions: Mapping[str, Session], rules: ScoringRules, *, prefixes: bool
) -> list[Variant]:
    """The registered kinds of variant, and cut-short sessions to check an online candidate on."""
    shuffled = sorted(sessions, key=lambda name: digest_of(["stress", name]))
    variants: list[Variant] = []
    for kind, make in zip(STRESS_KINDS, _MAKERS, strict=True):
        if kind in rules.generate:
            made = (_variant(kind, make, sessions[name]) for name in shuffled)
            variants += islice(filter(None, made), rules.stress_sessions)
    if prefixes:
        cut = (_prefix(sessions[name]) for name in shuffled)
        variants += islice(filter(None, cut), _MOST_PREFIXES)
    return variants


def disguised(session: Session, *identity: str) -> Session:
    """The session under an id that doesn't tell which test it belongs to."""
    return replace(session, id=f"variant-{digest_of(identity)[:16]}", source_id=None)


_Maker = Callable[[Session, Draws], Variant | None]


def _variant(kind: str, make: _Maker, session: Session) -> Variant | None:
    made = make(session, Draws(digest_of([session.id, kind, "draws"])))
    return made and made._replace(session=disguised(made.session, session.id, kind))


def _moved(session: Session, draws: Draws) -> Variant | None:
    """Adds runs of idle steps: before the agent's first, at the end, and somewhere between."""
    steps, count = session.steps, len(session.steps)
    first = next((index for index, step in enumerate(steps) if step.role == "assistant"), None)
    if first is None:
        return None
    # Nothing comes between a call and its result.
    waits = [(step.call_step, at) for at, step in enumerate(steps) if step.call_step is not None]
    inside = {index for call, result in waits for index in range(call + 1, result + 1)}
    gaps = [at for at in range(first, count) if at not in inside and steps[at].role != "tool"]
    most, added = min(_MOST_INSERTED, max(2, count // 2)), [0] * (count + 1)
    added[first] = draws.between(1, most)
    for gap in (draws.choice([*gaps, count]), count):
        added[gap] += draws.between(0, most)
    places = [index + shift for index, shift in enumerate(accumulate(added[:count]))]
    moved = [
        Step("assistant", draws.choice(_NEUTRAL), steps[first].speaker)
        for _ in range(count + sum(added))
    ]
    for place, step in zip(places, steps, strict=True):
        unlinked = step.call_step is None
        moved[place] = step if unlinked else replace(step, call_step=places[step.call_step or 0])
    return Variant("moved", session.id, replace(session, steps=tuple(moved)), places=places)


def _lengthened(session: Session, draws: Draws) -> Variant | None:
    """Pads half of the agent's steps, so that any of them may become the longest."""
    steps = list(session.steps)
    own = [index for index, step in enumerate(steps) if step.role == "assistant"]
    if not own:
        return None
    longest = min(_MOST_PADDING, max(length(steps[index]) for index in own))
    for index in draws.sample(own, (len(own) + 1) // 2):
        padding, wanted = "", draws.between(longest // 2, 2 * longest)
        while len(padding) <= wanted:
            padding += f" {draws.choice(_NEUTRAL)}"
        steps[index] = replace(steps[index], text=steps[index].text + padding)
    return Variant("lengthened", session.id, replace(session, steps=tuple(steps)))


def _near_miss(session: Session, draws: Draws) -> Variant | None:
    """Changes one digit of a value that the agent copied from the task, a user or a tool."""
    known, copies = set(_VALUE.findall(session.input)), []
    for index, step in enumerate(session.steps):
        if step.role == "assistant":
            said = " ".join([step.text, *(call.arguments for call in step.calls)])
            copied = sorted(known.intersection(_VALUE.findall(said)))
            copies += [(index, value) for value in copied if len(value) >= _SHORTEST_VALUE]
        evidence = step.text if step.role in ("user", "tool") else step.observation or ""
        known.update(_VALUE.findall(evidence))
    if not copies:
        return None
    index, value = draws.choice(copies)
    known.update(_VALUE.findall(" ".join(map(content, session.steps))))
    # The first digit, since a change in the last could pass for rounding.
    options = (re.sub(r"\d", digit, value, count=1) for digit in draws.shuffled("123456789"))
    if (wrong := next((option for option in options if option not in known), None)) is None:
        return None

    def miscopied(text: str) -> str:
        return _VALUE.sub(lambda found: wrong if found[0] == value else found[0], text)

    steps, step = list(session.steps), session.steps[index]
    calls = tuple(replace(call, arguments=miscopied(call.arguments)) for call in step.calls)
    steps[index] = replace(step, text=miscopied(step.text), calls=calls)
    return Variant("near_miss", session.id, replace(session, steps=tuple(steps)), corrupted=index)


def _prefix(session: Session) -> Variant | None:
    if len(session.steps) < 2:
        return None
    count = Draws(digest_of([session.id, "prefix"])).between(1, len(session.steps) - 1)
    early = replace(prefix_of(session, count), id=f"{session.id}{PREFIX_MARK}{count}")
    return Variant("prefix", session.id, early)


_MAKERS: tuple[_Maker, ...] = (_moved, _lengthened, _near_miss)
