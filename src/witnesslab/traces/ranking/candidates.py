"""A candidate in any of its three forms, as a ranker with its declared features."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from witnesslab.models.config import ModelConfig
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.plugins import load_named
from witnesslab.traces.ranking.features import Feature
from witnesslab.traces.ranking.prediction_files import read_features, read_predictions
from witnesslab.traces.ranking.ranker import Prediction, Ranker
from witnesslab.traces.ranking.shortcuts import STRUCTURE
from witnesslab.traces.sessions import Session

Plugin = Ranker | Callable[[Session], Prediction]
_BUILT_IN = {feature.name: feature for feature in STRUCTURE}
_TEXT = "text"  # the words of a step, which are too many to be a `Feature`


@dataclass(frozen=True)
class ToScore:
    """The sessions and variants that candidates meet."""

    sizes: Mapping[str, int] = field(default_factory=dict)  # steps, by id
    optional: Set[str] = frozenset()  # variants on which no control is judged
    claimed_online: list[Feature] = field(default_factory=list)  # users' own, still to be checked
    tables: dict[tuple[Path, int, bool], Feature] = field(default_factory=dict)  # read so far


@dataclass(frozen=True)
class Candidate:
    """What is tested: a file of predictions, a plugin or its name, or a model.

    `online` declares that it scores each step without the later ones. `features` declares what it
    reads: `Feature`s, names of built-in ones, or a table of values. `index_base` is the number of
    the first step in its files. `name` replaces the file's, plugin's or model's own.
    """

    given: Path | str | Plugin | ModelConfig
    online: bool = False
    features: Sequence[Feature | Path | str] = ()
    index_base: int = 0
    name: str | None = None

    def __post_init__(self) -> None:
        if self.index_base not in (0, 1):
            raise InputError("--index-base is 0 or 1.")
        if self.index_base and not any(map(_file_of, (self.given, *self.features))):
            raise InputError("--index-base applies only to files of predictions or features.")
        if self.online and isinstance(self.given, ModelConfig):
            raise InputError("A model is shown the finished trace, so it can't be --online.")

    @property
    def file(self) -> Path | None:
        return _file_of(self.given)

    @property
    def is_plugin(self) -> bool:
        return self._plugin is not None

    @property
    def is_online(self) -> bool:
        return self.online or bool(self._plugin and self._plugin.online)

    @property
    def title(self) -> str:
        if own := self.name or (self._plugin and self._plugin.name):
            return own
        return (
            self.given.model if isinstance(self.given, ModelConfig) else Path(str(self.given)).name
        )

    @cached_property
    def _plugin(self) -> Ranker | None:
        given = self.given
        if isinstance(given, ModelConfig) or self.file:
            return None
        return _as_ranker(load_named("ranker", given) if isinstance(given, str) else given)

    def ranker(self, sessions: ToScore, answers: Mapping[str, Prediction]) -> Ranker:
        """`answers` will hold a file's or a model's predictions by the time that it is scored."""
        ranker = self._plugin or Ranker.of(lambda session: answers.get(session.id))
        online = self.is_online
        declared = (*ranker.features, *self.features)
        features = [self._feature(each, sessions, online) for each in declared if each != _TEXT]
        if online and (late := [each.name for each in features if each.needs_finished_trace]):
            raise InputError(
                f"An online candidate can't use {some_of(late)}: they read later steps."
            )
        return replace(
            ranker,
            name=self.title,
            online=online,
            features=tuple(features),
            reads_text=ranker.reads_text or _TEXT in declared,
        )

    def read(self, path: Path, sessions: ToScore) -> tuple[dict[str, Prediction], list[str]]:
        """A file's predictions for these sessions, and notes on what else it holds."""
        found = read_predictions(path, sessions.sizes, self.index_base)
        notes = []
        if others := sorted(found.other_ids):
            notes.append(f"Predictions for sessions that are not in this test: {some_of(others)}.")
        if found.unscored_steps:
            notes.append(f"Steps with no score, which rank last: {found.unscored_steps:,}.")
        return found.by_session, notes

    def _feature(self, given: Feature | Path | str, sessions: ToScore, online: bool) -> Feature:
        if path := _file_of(given):
            if (key := (path, self.index_base, online)) not in sessions.tables:
                sessions.tables[key] = read_features(
                    path, sessions.sizes, self.index_base, online=online, optional=sessions.optional
                )
            return sessions.tables[key]
        if not isinstance(given, Feature):
            if given not in _BUILT_IN:
                choices = ", ".join([*_BUILT_IN, _TEXT])
                raise InputError(f'There is no feature "{given}". Give a table, or: {choices}.')
            return _BUILT_IN[str(given)]
        if not given.needs_finished_trace:
            sessions.claimed_online.append(given)
        return given


OneCandidate = Candidate | Path | str | Plugin | ModelConfig
AnyCandidates = OneCandidate | list[OneCandidate] | tuple[OneCandidate, ...] | None


def declared_for_all(
    given: Sequence[Any], online: bool, features: Sequence[str], index_base: int
) -> list[OneCandidate]:
    """The same declarations for each. `index_base` goes to those that have files, if any has."""
    filed = [any(map(_file_of, (each, *features))) for each in given]
    return [
        Candidate(each, online, features, index_base * (own or not any(filed)))
        for each, own in zip(given, filed, strict=True)
    ]


def as_candidates(given: AnyCandidates) -> list[Candidate]:
    """In order of name, so that the order in which they were given costs no second look."""
    if isinstance(given, list | tuple) and not given:
        raise InputError("The list of candidates is empty. Give None to run the controls alone.")
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    found = [each if isinstance(each, Candidate) else Candidate(each) for each in listed]
    titles = Counter(each.title for each in found)
    found = [
        replace(each, name=each.file.as_posix())
        if each.file and not each.name and titles[each.title] > 1
        else each
        for each in found
    ]
    for title, count in Counter(each.title for each in found).items():
        if count > 1:
            raise InputError(
                f'{count} candidates are named "{title}". Give each once, and tell them apart with'
                " Ranker.of(..., name=...) or Candidate(..., name=...)."
            )
    return sorted(found, key=lambda each: each.title)


def _file_of(given: object) -> Path | None:
    """A name is a file's if it ends in a suffix, which `module:NAME` and `file.py:NAME` don't."""
    if isinstance(given, str) and not (Path(given).suffix[1:].isalnum() or Path(given).is_file()):
        return None
    if isinstance(given, str | Path) and Path(given).suffix == ".py":
        raise InputError.at(given, None, f"name the ranker in it too, as {given}:NAME.")
    return Path(given) if isinstance(given, str | Path) else None


def _as_ranker(plugin: object) -> Ranker:
    if isinstance(plugin, Ranker):
        return plugin
    if not callable(plugin):
        kind = type(plugin).__name__
        raise InputError(f"A candidate is a Ranker or a function of a session, not a {kind}.")
    return Ranker.of(plugin)
