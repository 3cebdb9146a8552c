"""Splitting a store into a study, and freezing it."""

from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from witnesslab.records.digests import file_digest
from witnesslab.records.documents import read_document, seal
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.locks import locked
from witnesslab.records.options import takes_fields_of
from witnesslab.traces.grouping.given_split import read_exclusions
from witnesslab.traces.grouping.rule import REQUEST, USER
from witnesslab.traces.sessions import IdKind
from witnesslab.traces.store import MANIFEST, StoreManifest, open_store
from witnesslab.traces.store.parts import in_utc
from witnesslab.traces.study import SplitPolicy, Study, open_study
from witnesslab.traces.study.access import read_study_split
from witnesslab.traces.study.extending import read_earlier
from witnesslab.traces.study.formats import Commitment, Split
from witnesslab.traces.study.freezing import commitment_of, freeze
from witnesslab.traces.study.options import FreezeOptions
from witnesslab.traces.study.splitting import make_study


class FrozenStudy(msgspec.Struct, frozen=True):
    commitment: Commitment
    why_exploratory: tuple[str, ...]  # empty once a result on it can be confirmatory


def split_store(
    store: Path | str,
    output: Path | str,
    policy: SplitPolicy | None = None,
    *,
    exclude: Mapping[str, str] | Path | str | None = None,
    extend: Path | str | None = None,
    fresh_test: bool = False,
) -> Split:
    """Assign a store's whole groups to development, calibration and test, in a new study.

    `exclude` gives a reason for each session to leave out, or is a table with the columns
    `session` and `reason`. An infeasible split raises `InputError` with its cause.

    `extend` is an earlier study of the store, whose assignments are kept, as is its policy unless
    one is given. With `fresh_test`, the newcomers that are linked to none of its sessions become
    the test, in place of its own.
    """
    if fresh_test and not extend:
        raise InputError("--fresh-test holds out the newcomers to a study. Name it with --extend.")
    opened = open_store(store)
    earlier = read_earlier(Path(extend), opened, Path(output), fresh_test) if extend else None
    policy = policy or (inherited_policy(extend) if extend else SplitPolicy())
    policy = msgspec.structs.replace(policy, test_from=in_utc(policy.test_from))
    if isinstance(exclude, Path | str):
        exclude = read_exclusions(Path(exclude), opened)
    return make_study(opened, Path(output), policy, exclude or {}, earlier)


def inherited_policy(study: Path | str) -> SplitPolicy:
    """The policy that an extension of this study has by default."""
    split = read_study_split(Path(study))
    rule = split.policy.rule.from_now_on()
    if rule == split.policy.rule:  # a link that was on only by default is so again
        rule = rule.changed(
            link_requests=rule.link_requests and split.link_choices.get(REQUEST),
            link_users=rule.link_users and split.link_choices.get(USER),
        )
    return msgspec.structs.replace(split.policy, rule=rule)


@takes_fields_of(FreezeOptions)
def freeze_study(study: Path | str, options: FreezeOptions) -> FrozenStudy:
    """Write a study's manifest and commitment, after which any change to it is refused.

    `FreezeOptions` explains the keywords. Cross-split groups, missing ids and ambiguous provenance
    raise `CheckFailedError`. Freezing the same again changes nothing.
    """
    opened, files = open_study(study), options.files_by_role()
    protocol_path = Path(options.protocol) if options.protocol else None
    if opened.manifest is None:
        with locked(opened.store_path, wait=False):
            if (
                read_document(opened.store_path / MANIFEST, StoreManifest)
                != opened.snapshot().manifest
            ):
                raise InputError.at(opened.store_path, None, "has just changed. Freeze again.")
            freeze(opened, protocol_path, files, options.not_applicable)
        opened = open_study(study)
    else:
        _require_same(opened, protocol_path, files, options.not_applicable)
    commitment = seal(commitment_of(opened.require_frozen()))
    return FrozenStudy(commitment, tuple(opened.why_exploratory()))


def study_problems(study: Path | str) -> list[str]:
    """Each file of a study, its store or its protocol that is not as recorded."""
    try:
        open_study(study).assignment_approval()
    except (CheckFailedError, InputError) as error:
        return error.problems
    return []


def _require_same(
    study: Study,
    protocol: Path | None,
    files: Mapping[str, list[Path]],
    not_applicable: Collection[IdKind],
) -> None:
    manifest = study.require_frozen()
    given = {(role, file_digest(path)) for role, paths in files.items() for path in paths}
    if (
        given - {(each.role, each.sha256) for each in manifest.bound}
        or (protocol and protocol.resolve() != study.protocol_path)
        or set(not_applicable) - set(manifest.not_applicable)
    ):
        raise CheckFailedError(
            f"{study.path}: is already frozen, with other files or declarations. To change them,"
            " split the store into a new study."
        )
