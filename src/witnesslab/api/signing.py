"""Sign results with an OpenSSH key."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from witnesslab.api.verify import verify
from witnesslab.claims.protocol.frozen import Record, read_frozen
from witnesslab.claims.signatures import issuer_of, sign_file
from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.compare.sizing import PowerAnalysis
from witnesslab.honesty.packet.folder import is_packet
from witnesslab.honesty.packet.manifest import MANIFEST
from witnesslab.honesty.profile.baseline import is_manual, read_baseline
from witnesslab.honesty.profile.plan import Plan
from witnesslab.honesty.profile.results import PacketRecord, Profile
from witnesslab.honesty.sweep.folder import is_sweep, state_of
from witnesslab.records.digests import changed_files, file_digest
from witnesslab.records.documents import format_of, read_document
from witnesslab.records.errors import CheckFailedError, InputError, WitnesslabError

_OF_TRACES = ("ranking/v1", "trial-decision/v1")
_OF_RUNS = ("profile/v1", "plan/v1", "comparison/v1", "power/v1")


class Signed(msgspec.Struct, frozen=True):
    file: str
    signature: str
    fingerprint: str | None


def sign(
    *paths: Path | str, key: Path | str | None = None, against: Sequence[Path | str] = ()
) -> list[Signed]:
    """Sign each file whose contents verify. The default key is git's `user.signingKey`.

    A packet stands for its profile, and a protocol's TOML file for its current frozen version.
    Anyone can edit a result and seal it again, so each is first recomputed from its runs. They are
    sought in `against`, beside the result, in its sweep and in the current folder.
    """
    files = [_file_for(Path(path)) for path in paths]
    if against and not any(f.suffix == ".json" and format_of(f) in _OF_RUNS for f in files):
        raise InputError("--against is for a profile, plan, comparison or power analysis.")
    for file in files:
        found = verify(file)
        if found.kind in _OF_RUNS and not (found.recomputed or found.problems):
            sources = _sources_of(file, found.kind, [*map(Path, against), *map(Path, paths)])
            found = verify(file, against=sources) if sources else found
        if found.problems:
            raise CheckFailedError("\n".join([*found.problems, "Nothing was signed."]))
        if unconfirmed := [line for each in found.not_recomputed for line in each.lines]:
            advice = "Nothing was signed. Make the result again with this release, and sign that."
            raise CheckFailedError("\n".join([*unconfirmed, advice]))
        if found.kind in (*_OF_RUNS, *_OF_TRACES) and not found.recomputed:
            advice = "Give the runs or profile that it came from, unchanged, as --against."
            if found.kind in _OF_TRACES:
                advice = "Sign the one in the results folder of its study or store."
            raise CheckFailedError(f"{file}: can't be recomputed, so nothing was signed. {advice}")
    return [
        Signed(str(file), str(sign_file(file, key)), issuer_of(file, None).fingerprint)
        for file in files
    ]


def _sources_of(file: Path, kind: str, named: Sequence[Path]) -> list[Path]:
    """What a result was made from, or nothing unless all of it is found."""
    if kind == "plan/v1":
        return _profile_of(file, named)
    if kind == "profile/v1":
        records = read_document(file, Profile).packets
    elif kind == "power/v1":
        records = [each.packet for each in read_document(file, PowerAnalysis).pilots]
    else:
        records = [each.packet for each in read_document(file, Comparison).systems]
    unused, found = list(dict.fromkeys(_runs_near(file, named))), []
    for record in records:
        if not (run := next((one for one in unused if _is_run_of(record, one)), None)):
            return []
        unused.remove(run)
        found.append(run)
    return found


def _profile_of(file: Path, named: Sequence[Path]) -> list[Path]:
    plan = read_document(file, Plan)
    for place in (*named, Path(plan.profile_path), file.parent / plan.profile_path):
        with suppress(WitnesslabError, OSError):
            if read_baseline(place).record == plan.baseline:
                return [place]
    return []


def _runs_near(file: Path, named: Sequence[Path]) -> Iterator[Path]:
    for folder in filter(Path.is_dir, (*named, file.parent, Path())):
        swept = state_of(folder).systems if is_sweep(folder) else ()
        inside = sorted(found.parent for found in folder.glob(f"*/{MANIFEST}"))
        places = folder, *(folder / name for name in swept), *inside
        yield from (one.resolve() for one in places if is_packet(one))


def _is_run_of(record: PacketRecord, folder: Path) -> bool:
    is_alike = file_digest(folder / MANIFEST) == record.files.get(MANIFEST)
    return is_alike and not changed_files(folder, record.files)


def _file_for(path: Path) -> Path:
    if path.suffix == ".toml" and not is_manual(path):
        return Record.beside(path).version(read_frozen(path).version)
    if path.is_dir() and not (path / "profile.json").is_file():
        raise InputError.at(path, None, "has no profile.json. Score it first, or name a file.")
    return path / "profile.json" if path.is_dir() else path
