"""An opened study. Development data is free to read; the rest goes through the ledger."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import polars as pl

from witnesslab.claims.ledger import Entry, Ledger, read_ledger, record_look
from witnesslab.claims.protocol import frozen
from witnesslab.claims.protocol.reviews import Approval, ReviewSubject, approval_of
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import (
    Sealed,
    format_of,
    read_document,
    seal,
    stored_path,
    write_document,
)
from witnesslab.records.errors import ChangedFilesError, CheckFailedError, InputError
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.store import Store, is_store, open_store
from witnesslab.traces.store.freezes import open_snapshot
from witnesslab.traces.study.exposure import exposed_sessions, record_exposure
from witnesslab.traces.study.formats import (
    ASSIGNMENT,
    BRIDGE,
    CALIBRATION,
    DEVELOPMENT,
    HOLDOUTS,
    LEDGER,
    MANIFEST,
    SPLIT,
    TEST,
    Split,
    StudyManifest,
)
from witnesslab.traces.study.integrity import RESULT, changes
from witnesslab.traces.study.withholding import without_held_back

S = TypeVar("S", bound=Sealed)

_COLUMNS = ("session", "split", "group", "unit", "workflow", "reason")


class Look(NamedTuple):
    """The sessions that a recorded look opened. Keep `entry.digest` in the result."""

    store: Store
    entry: Entry


@dataclass(frozen=True)
class Study:
    path: Path
    split: Split
    manifest: StudyManifest | None  # None until it is frozen
    _store: Store

    @property
    def digest(self) -> str:
        return self.manifest.digest if self.manifest else self.split.assignment_digest

    @property
    def store_path(self) -> Path:
        return self._store.path

    @property
    def rule(self) -> GroupRule:
        return self.split.policy.rule.as_stored()

    def snapshot(self) -> Store:
        """All of the store as it was at the freeze, off the record: for checks, not for scoring."""
        return self._store

    def grouped(self) -> Store:
        """The sessions that its groups were made from: all but those that would bridge splits."""
        if BRIDGE not in self.split.exclusions:
            return self._store
        return self._store.only(
            self.assignment.filter(pl.col("reason").ne_missing(BRIDGE))["session"]
        )

    @cached_property
    def assignment(self) -> pl.DataFrame:
        """A row per session: `session`, `split`, `group`, `unit`, `workflow` and `reason`.

        Every interval clusters on `unit`. `reason` says why a session's split is `excluded`.
        """
        return read_assignment(self.path)

    @property
    def test_splits(self) -> tuple[str, ...]:
        """`test`, then the declared holdouts, each of which is reported by itself."""
        return tuple(name for name in (TEST, *HOLDOUTS) if name in self.split.splits)

    def ids(self, *splits: str) -> list[str]:
        return self.assignment.filter(pl.col("split").is_in(splits))["session"].to_list()

    def by_session(self, column: str) -> dict[str, str]:
        """One column of the assignment, such as `split` or `unit`."""
        return dict(self.assignment.select("session", column).iter_rows())

    def development(self) -> Store:
        """All that a development tool may read."""
        return self._store.only(self.ids(DEVELOPMENT))

    def explore(self, *, key: str, purpose: str) -> Look:
        """Development and calibration data, to score against labels as often as wanted."""
        return self._look("development", (DEVELOPMENT, CALIBRATION), key, purpose)

    def open_test(self, *, key: str, purpose: str, limit: int | None = None) -> Look:
        """Every split, at the price of one look. The same `key` again resumes that look."""
        self.require_frozen()
        return self._look(TEST, tuple(self.split.splits), key, purpose, limit)

    def prepare(self, *, key: str, purpose: str) -> Look:
        """Every split, for work that scores nothing: deriving cases, or scanning for leaks."""
        entry = record_look(self.path / LEDGER, scope="preparation", key=key, purpose=purpose)
        return Look(self._store.only(self.ids(*self.split.splits)), entry)

    def ledger(self) -> Ledger:
        return read_ledger(self.path / LEDGER)

    def require_frozen(self) -> StudyManifest:
        if self.manifest is None:
            raise InputError.at(self.path, None, "is not frozen. Run `witnesslab traces freeze`.")
        return self.manifest

    def bound_files(self, role: str) -> list[Path]:
        """The frozen copies of the files in this role."""
        bound = self.manifest.bound if self.manifest else ()
        return [self.path / each.path for each in bound if each.role == role]

    def binds(self, file: Path) -> bool:
        """Whether a file with these very bytes was frozen with the study."""
        bound = self.manifest.bound if self.manifest else ()
        return file_digest(file) in {each.sha256 for each in bound}

    @property
    def protocol_path(self) -> Path | None:
        named = self.manifest and self.manifest.protocol
        return (self.path.resolve() / named).resolve() if named else None

    @cached_property
    def protocol(self) -> frozen.Protocol | None:
        return frozen.read_frozen(self.protocol_path) if self.protocol_path else None

    def review_target(self) -> tuple[Path, ReviewSubject, str]:
        """The folder, subject and allowed signers for a review of the assignment."""
        if self.protocol is None:
            cause = "was not frozen with --protocol, which names the author and the reviewers."
            raise InputError.at(self.path, None, cause)
        subject = ReviewSubject("assignment", self.digest, self.protocol.terms.author)
        return self.path / "reviews", subject, self.protocol.signers

    def assignment_approval(self) -> Approval | None:
        return approval_of(*self.review_target()) if self.protocol else None

    def exposed_test_groups(self) -> int:
        """Held-out groups that were scored on the store itself, or in another study or copy."""
        own = {entry.digest for entry in self.ledger().within(TEST)}
        exposed = list(exposed_sessions(self._store, apart_from=own))
        held_out = self.assignment.filter(pl.col("split").is_in(self.test_splits))
        return held_out.filter(pl.col("session").is_in(exposed))["group"].n_unique()

    def why_exploratory(self) -> list[str]:
        """What keeps a result on the test split from being confirmatory. Empty if nothing does."""
        reasons = []
        if self.protocol_path is None:
            reasons.append("No protocol is frozen with the study.")
        elif not frozen.approval(self.protocol_path).approved:
            reasons.append("The protocol has no independent approval.")
        if not ((approval := self.assignment_approval()) and approval.approved):
            reasons.append("The assignment has no independent approval.")
        if exposed := self.exposed_test_groups():
            reasons.append(f"Test groups already scored outside this study: {exposed:,}.")
        if former := self.split.former_development:
            reasons.append(f"Test groups that an earlier study gave to development: {former:,}.")
        if self.split.synthetic:
            reasons.append("Some sessions are synthetic fixtures, so the study is a control.")
        return reasons

    def keep_result(self, name: str, result: S) -> tuple[Path, S]:
        """Add a result for good: the study no longer opens if it is removed or changed."""
        path = self.path / "results" / f"{name}-{seal(result).digest[:12]}.json"
        path.parent.mkdir(mode=0o700, exist_ok=True)
        stored = write_document(path, result, private=True)
        place = path.relative_to(self.path).as_posix()
        record_look(self.path / LEDGER, scope=RESULT, key=file_digest(path), purpose=place)
        return path, stored

    def result_paths(self) -> list[Path]:
        return [self.path / entry.purpose for entry in self.ledger().within(RESULT)]

    def results(self, kind: type[S]) -> list[S]:
        """Every result of this kind, oldest first."""
        tag = kind.__struct_config__.tag
        return [read_document(path, kind) for path in self.result_paths() if format_of(path) == tag]

    def _look(
        self, scope: str, splits: tuple[str, ...], key: str, purpose: str, limit: int | None = None
    ) -> Look:
        entry = record_look(self.path / LEDGER, scope=scope, key=key, purpose=purpose, limit=limit)
        opened = self._store.only(self.ids(*splits))
        # The store remembers too, or splitting it again would make these sessions look unseen.
        store_key = entry.digest if scope == TEST else self.split.assignment_digest
        record_exposure(opened, key=store_key, purpose=f"{scope} data of a study")
        return Look(opened, entry)


def is_study(path: Path) -> bool:
    return (path / SPLIT).is_file() or (path / ASSIGNMENT).is_file()


def read_assignment(path: Path) -> pl.DataFrame:
    return pl.read_ndjson(
        (path / ASSIGNMENT).read_bytes(), schema=dict.fromkeys(_COLUMNS, pl.String)
    )


def read_study_split(path: Path) -> Split:
    if not is_study(path):
        cause = "is not a study. Make one with: witnesslab traces split STORE --output STUDY"
        raise InputError.at(path, None, cause)
    if not (path / SPLIT).is_file():
        raise CheckFailedError(f"{path / SPLIT}: this bound file is missing.")
    return read_document(path / SPLIT, Split)


def open_study(path: Path | str) -> Study:
    """Open a study, refusing it if anything that it binds has changed."""
    path = Path(path)
    split = read_study_split(path)
    store_path = (path.resolve() / stored_path(split.store)).resolve()
    if not is_store(store_path):
        raise InputError.at(path, None, f"its store is no longer at {store_path}. Put it back.")
    manifest = read_document(path / MANIFEST, StudyManifest) if (path / MANIFEST).exists() else None
    store = open_snapshot(store_path, manifest.store_digest) if manifest else open_store(store_path)
    if problems := changes(path, split, manifest, store, read_ledger(path / LEDGER)):
        raise ChangedFilesError(problems, "Restore the original, or split afresh.")
    return Study(path, split, manifest, store)


def development_store(path: Path | str) -> Store:
    """What a development tool may read: a study's development split, or a store's sessions.

    From a store or a study that isn't frozen, it leaves out whatever a frozen study of that store
    holds back, and the newcomers that are linked to that.
    """
    if is_study(Path(path)):
        study = open_study(path)
        # Another study may have been frozen since this draft was split.
        return study.development() if study.manifest else without_held_back(study.development())
    return without_held_back(open_store(path))
