"""A candidate in any of its three forms, as a ranker with its declared features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from witnesslab.models.config import ModelConfig
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.plugins import load_named
from witnesslab.traces.ranking.features import Feature, require_online
from witnesslab.traces.ranking.prediction_files import read_features, read_predictions
from witnesslab.traces.ranking.ranker import Prediction, Ranker
from witnesslab.traces.ranking.shortcuts import STRUCTURE
from witnesslab.traces.sessions import Session

Plugin = Ranker | Callable[[Session], Prediction]
_BUILT_IN = {feature.name: feature for feature in STRUCTURE}
_TEXT = "text"  # the words of a step, which are too many to be a `Feature`
_CHECKED_SESSIONS = 50


@dataclass(frozen=True)
class Candidate:
    """What is tested: a file of predictions, a plugin or its name, or a model.

    `online` declares that it scores each step without the later ones. `features` declares what it
    reads: `Feature`s, names of built-in ones, or a table of values. `index_base` is the number of
    the first step in its files.
    """

    given: Path | str | Plugin | ModelConfig
    online: bool = False
    features: Sequence[Feature | Path | str] = ()
    index_base: int = 0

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
    def is_online(self) -> bool:
        return self.online or bool(self._plugin and self._plugin.online)

    @cached_property
    def _plugin(self) -> Ranker | None:
        given = self.given
        if isinstance(given, ModelConfig) or self.file:
            return None
        return _as_ranker(load_named("ranker", given) if isinstance(given, str) else given)

    def ranker(self, sessions: Sequence[Session], answers: Mapping[str, Prediction]) -> Ranker:
        """`answers` will hold a file's or a model's predictions by the time that it is scored."""
        ranker, online = self._plugin, self.is_online
        if ranker is None:
            name = (
                self.given.model
                if isinstance(self.given, ModelConfig)
                else Path(str(self.given)).name
            )
            ranker = Ranker.of(lambda session: answers.get(session.id), name=name)
        declared = (*ranker.features, *self.features)
        features = [self._feature(each, sessions, online) for each in declared if each != _TEXT]
        if online and (late := [each.name for each in features if each.needs_finished_trace]):
            raise InputError(
                f"An online candidate can't use {some_of(late)}: they read later steps."
            )
        return replace(
            ranker,
            online=online,
            features=tuple(features),
            reads_text=ranker.reads_text or _TEXT in declared,
        )

    def read(
        self, path: Path, sessions: Sequence[Session]
    ) -> tuple[dict[str, Prediction], list[str]]:
        """A file's predictions for these sessions, and notes on what else it holds."""
        found = read_predictions(path, _sizes(sessions), self.index_base)
        notes = ["What an outside candidate was trained or tuned on can't be checked."]
        if others := sorted(found.other_ids):
            notes.append(f"Predictions for sessions that are not in this test: {some_of(others)}.")
        if found.unscored_steps:
            notes.append(f"Steps with no score, which rank last: {found.unscored_steps:,}.")
        return found.by_session, notes

    def _feature(
        self, given: Feature | Path | str, sessions: Sequence[Session], online: bool
    ) -> Feature:
        if path := _file_of(given):
            return read_features(path, _sizes(sessions), self.index_base, online=online)
        if not isinstance(given, Feature):
            if given not in _BUILT_IN:
                choices = ", ".join([*_BUILT_IN, _TEXT])
                raise InputError(f'There is no feature "{given}". Give a table, or: {choices}.')
            return _BUILT_IN[str(given)]
        if not given.needs_finished_trace:
            require_online(given, sessions[:: max(1, len(sessions) // _CHECKED_SESSIONS)])
        return given


AnyCandidate = Candidate | Path | str | Plugin | ModelConfig | None


def as_candidate(given: AnyCandidate) -> Candidate | None:
    return given if isinstance(given, Candidate | None) else Candidate(given)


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


def _sizes(sessions: Sequence[Session]) -> dict[str, int]:
    return {session.id: len(session.steps) for session in sessions}
