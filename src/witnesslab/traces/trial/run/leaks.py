"""Scanning what an arm holds for held-out ids, answers and near-duplicate text.

Whatever the development split holds too is common knowledge, and is never a leak.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from witnesslab.traces.grouping.shingles import shingle_hashes, text_shards
from witnesslab.traces.sessions import Session
from witnesslab.traces.trial.cases.calls import (
    as_text,
    call_of,
    listed_calls,
    mentions,
    proposal_in,
    step_text,
    values_in,
)
from witnesslab.traces.trial.cases.records import REPEATS, input_text
from witnesslab.traces.trial.formats import ArmLeak, Scheduled

_SHORTEST_MARK = 5  # characters; shorter ids and answers turn up by chance
_LEAST_SHINGLES = 4
_CONTAINED = 0.8
_MOST_SHOWN = 20  # of each kind, for each arm
_EXCERPT = 160
_words = re.compile(r"\w+").findall

_Kind = Literal["id", "answer", "near_duplicate"]


class _Secret(NamedTuple):
    kind: _Kind
    session: str
    text: str


class Scanner:
    def __init__(
        self,
        held_out: Iterable[Session],
        keys: Mapping[str, Any],
        cases: Iterable[Scheduled],
        known: Sequence[str],
        units: Mapping[str, str],
    ) -> None:
        """`known` is the text of the development split, and `units` gives each session's unit."""
        self._units, self._known = units, "\n".join(known).lower()
        marks, passages = _secrets(held_out, keys, cases)
        self._marks: dict[str, list[tuple[frozenset[str], _Secret]]] = {}
        for mark in marks:
            if len(mark.text) >= _SHORTEST_MARK and (words := _words(mark.text.lower())):
                rarest = max(words, key=lambda word: (not word.isalpha(), len(word)))
                self._marks.setdefault(rarest, []).append((frozenset(words), mark))
        self._passages = list({passage.text: passage for passage in passages}.values())
        hashes, owners = _shingles([passage.text for passage in self._passages])
        new = ~np.isin(hashes, _shingles(known)[0])
        order = np.argsort(hashes[new], kind="stable")
        self._hashes, self._owners = hashes[new][order], owners[new][order]
        self._sizes = np.bincount(self._owners, minlength=len(self._passages))
        self._is_known: dict[str, bool] = {}

    def scan(self, arm: str, texts: Iterable[tuple[str, str | None]]) -> list[ArmLeak]:
        """Each text comes with the unit of the case for which it was used, which it may quote."""
        found: dict[_Kind, dict[str, ArmLeak]] = {"id": {}, "answer": {}, "near_duplicate": {}}
        for text, unit in dict.fromkeys(texts):
            for secret in (*self._marks_in(text.lower()), *self._passages_in(text)):
                quoted = secret.kind != "answer" and self._units[secret.session] == unit
                if not quoted and len(found[secret.kind]) < _MOST_SHOWN:
                    match, around = secret.text[:_EXCERPT], _around(text, secret.text)
                    leak = ArmLeak(arm, secret.kind, secret.session, match, around)
                    found[secret.kind].setdefault(match, leak)
        return [leak for leaks in found.values() for leak in leaks.values()]

    def _marks_in(self, text: str) -> Iterator[_Secret]:
        words = dict.fromkeys(_words(text))
        for candidates in filter(None, map(self._marks.get, words)):
            for needed, mark in candidates:
                phrase = mark.text.lower()
                if words.keys() >= needed and mentions(text, phrase) and not self._common(phrase):
                    yield mark

    def _common(self, phrase: str) -> bool:
        if phrase not in self._is_known:
            self._is_known[phrase] = mentions(self._known, phrase)
        return self._is_known[phrase]

    def _passages_in(self, text: str) -> list[_Secret]:
        own = np.unique(shingle_hashes([text])[0])
        starts, ends = (np.searchsorted(self._hashes, own, side) for side in ("left", "right"))
        hit = ends > starts
        if not hit.any():
            return []
        spans = [self._owners[a:b] for a, b in zip(starts[hit], ends[hit], strict=True)]
        owners, shared = np.unique(np.concatenate(spans), return_counts=True)
        contained = shared >= _CONTAINED * self._sizes[owners]
        return [
            self._passages[number]
            for number, count in zip(owners[contained], shared[contained], strict=True)
            if count >= _LEAST_SHINGLES or _is_copied(self._passages[number].text, own)
        ]


def copied_repeats(cases: Sequence[Scheduled], held_out: Sequence[str]) -> list[ArmLeak]:
    """Held-out cases that are a corrected example over again, and so would pass for unseen."""

    def text(one: Scheduled) -> str:
        return " ".join(input_text(one.case.input).lower().split())

    repeats = {text(one): one.case.id for one in cases if one.split == REPEATS}
    unseen = ((one.case, text(one)) for one in cases if one.split in held_out)
    return [
        ArmLeak(
            "the repeats", "near_duplicate", case.source_session, said[:_EXCERPT], repeats[said]
        )
        for case, said in unseen
        if said in repeats
    ][:_MOST_SHOWN]


def texts_of(sessions: Iterable[Session], keys: Mapping[str, Any]) -> list[str]:
    """All the text of some sessions and their keys, in each spelling that an arm may give it."""
    texts: list[str] = []
    for session in sessions:
        texts += [*_ids(session), *_session_texts(session), *_key_texts(keys.get(session.id))]
    return list(dict.fromkeys(texts))


def _secrets(
    sessions: Iterable[Session], keys: Mapping[str, Any], cases: Iterable[Scheduled]
) -> tuple[list[_Secret], list[_Secret]]:
    """Marks, which must appear exactly, and passages, of which most must appear."""
    marks, passages = [], []
    for session in sessions:
        marks += [_Secret("id", session.id, text) for text in _ids(session)]
        passages += [_Secret("near_duplicate", session.id, t) for t in _session_texts(session)]
        passages += [_Secret("answer", session.id, t) for t in _key_texts(keys.get(session.id))]
    for scheduled in cases:
        case, source = scheduled.case, scheduled.case.source_session
        marks.append(_Secret("id", source, case.id))
        proposal = proposal_in(case.input)
        text = proposal.call.text if proposal else as_text(case.input)
        passages.append(_Secret("near_duplicate", source, text))
        if case.check.output is not None:
            answer = _Secret("answer", source, as_text(case.check.output))
            marks.append(answer)
            passages.append(answer)
    return marks, passages


def _ids(session: Session) -> list[str]:
    named = (session.id, session.run, session.task, *(one.value for one in session.entities))
    return [name for name in named if name]


def _session_texts(session: Session) -> list[str]:
    calls = (call_of(made) for step in session.steps for made in step.calls)
    texts = [session.input, *map(step_text, session.steps), *(call.text for call in calls if call)]
    return list(filter(None, texts))


def _key_texts(key: Any) -> list[str]:
    leaves = [value for _, value in values_in(key) if isinstance(value, str)]
    return [*leaves, *(call.text for call in listed_calls(key))]


def _is_copied(passage: str, shingles: NDArray[np.uint64]) -> bool:
    """A passage with little that is new, such as a template with one id, must be there whole."""
    own = shingle_hashes([passage])[0]
    return bool(len(own) >= _LEAST_SHINGLES - 1 and np.isin(own, shingles).mean() >= _CONTAINED)


def _shingles(texts: Sequence[str]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """Each text's distinct shingles, with the text's number beside each."""
    parts = [shingle_hashes(shard) for shard in text_shards(texts)]
    hashes = np.concatenate([np.zeros(0, np.uint64), *(part[0] for part in parts)])
    counts = np.concatenate([np.zeros(0, np.intp), *(part[1] for part in parts)])
    owners = np.repeat(np.arange(len(counts)), counts)
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], owners[order]
    first = np.ones(len(hashes), bool)
    first[1:] = (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])
    return hashes[first], owners[first]


def _around(text: str, match: str) -> str:
    start = max(text.lower().find(match[:30].lower()) - 30, 0)
    return " ".join(text[start : start + _EXCERPT].split())
