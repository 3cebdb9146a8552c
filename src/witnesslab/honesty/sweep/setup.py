"""Turns what the user asked for into the sweep's packets: whose they are, and of which cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from witnesslab.claims.protocol.frozen import read_frozen
from witnesslab.claims.sizing import POWER
from witnesslab.honesty.compare.comparison import require_share
from witnesslab.honesty.compare.confirmation.binding import Confirmation
from witnesslab.honesty.compare.pairing import chosen_measures, comparable, require_same_cases
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.honesty.compare.stage_design import StageTerms, staging_for
from witnesslab.honesty.packet.folder import Packet, is_packet, open_packet
from witnesslab.honesty.packet.manifest import Staging
from witnesslab.honesty.packet.selection import DEFAULT_FAMILIES, Selection
from witnesslab.honesty.packet.spec import PacketSpec, stored_cases
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.honesty.sweep.folder import SYSTEMS, packets_in
from witnesslab.honesty.sweep.options import SweepOptions
from witnesslab.honesty.sweep.systems import CalledSystem, Given, read_systems
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import checked_root_seed, new_root_seed

_NEW_FOLDER = "Choose a new folder for --output."


@dataclass(frozen=True)
class SweepSetup:
    """Nothing is written or called until `packets`."""

    folders: list[Path]  # the baseline's first
    specs: dict[Path, PacketSpec]  # of the systems that the sweep calls
    staging: Staging | None
    criteria: ComparisonOptions | None  # None where a protocol or the stages hold them

    def packets(self) -> list[Packet]:
        first = None
        for folder, spec in self.specs.items():
            if not is_packet(folder):  # copying is quicker than generating again
                (replace(spec, cases_of=first) if first else spec).fill(folder)
            first = first or open_packet(folder)
        packets = list(map(open_packet, self.folders))
        require_same_cases(packets)
        return packets


def set_up(
    output: Path,
    given: Sequence[Given],
    selection: Selection | None,
    aim: SweepOptions,
    same_cases_as: Path | str | None,
    protocol: Path | str | None,
) -> SweepSetup:
    if protocol:
        if selection or same_cases_as or replace(aim, fail_if_worse=False) != SweepOptions():
            raise InputError("The protocol chooses the cases and criteria. Leave out their flags.")
        return _registered(output, given, Path(protocol), aim.fail_if_worse)
    _check(aim)
    systems = read_systems(given)
    stored = [each.folder for each in systems if isinstance(each, Packet)]
    sources = [stored_cases(run, selection) for run in filter(None, [same_cases_as, *stored])]
    sources += map(open_packet, list(packets_in(output))[:1])
    sources = list({each.folder.resolve(): each for each in sources}.values())
    if sources:
        require_same_cases(sources)
        spec = _resumed(sources[0], selection, aim)
    else:
        spec = _fresh(selection or Selection(), aim, len(systems) - 1)
    folders, specs = _placed(output, systems)
    criteria = None
    if not spec.staging:
        _check_fixed(aim, spec)
        if aim.alpha or aim.margin or aim.measures:
            criteria = ComparisonOptions(_alpha(aim), aim.margin, tuple(aim.measures))
    called = {folder: replace(spec, config=each.config) for folder, each in specs.items()}
    return SweepSetup(folders, called, spec.staging, criteria)


def _placed(
    output: Path, systems: Sequence[CalledSystem | Packet]
) -> tuple[list[Path], dict[Path, CalledSystem]]:
    folders = [
        s.folder if isinstance(s, Packet) else s.folder_in(output / SYSTEMS) for s in systems
    ]
    return folders, {
        f: s for f, s in zip(folders, systems, strict=True) if isinstance(s, CalledSystem)
    }


def _registered(output: Path, given: Sequence[Given], path: Path, is_gate: bool) -> SweepSetup:
    terms = read_frozen(path).terms
    if is_gate and not (terms.analysis.margin or terms.analysis.stages > 1):
        raise InputError.at(path, None, "registers no margin, which --fail-if-worse needs.")
    if not given:  # someone else's protocol mustn't choose where a key goes or what code runs
        listed = " ".join(str(path.parent / each.config) for each in terms.roster.systems)
        raise InputError(f"Check the protocol's configs, and name them after `sweep`: {listed}")
    systems = read_systems(given)
    folders, entrants = _placed(output, systems)
    if len(entrants) < len(folders):
        raise InputError("Under --protocol a sweep takes configs. For stored runs, use `compare`.")
    specs, staging = {}, None
    for folder, each in entrants.items():
        test = Confirmation.of(path, each.config)
        staging = staging or test.staging
        specs[folder] = PacketSpec(
            each.config, None, test.selection, confirmation=test, staging=staging
        )
        if is_packet(folder):
            specs[folder].require_filled(folder)
    return SweepSetup(folders, specs, staging, None)


def _fresh(selection: Selection, aim: SweepOptions, candidates: int) -> PacketSpec:
    seed = checked_root_seed(selection.root_seed) if selection.root_seed else new_root_seed()
    selection = replace(selection, root_seed=seed)
    if not (margin := aim.margin or aim.effect) or not (aim.effect or aim.fail_if_worse):
        return PacketSpec(None, None, selection)
    selection = _narrowed(selection, aim)
    terms = StageTerms(
        measures=aim.measures,
        alpha=_alpha(aim),
        power=aim.power or POWER,
        effect=aim.effect or margin,
        margin=margin,
        is_gate=aim.fail_if_worse,
        most_families=_cap(selection, aim),
        may_be_fewer=bool(aim.power),
        companion_share=aim.companion_share,
        candidates=candidates,
    )
    staging = staging_for(terms, selection, seed)
    if aim.companion_share not in (None, *staging.shares.values()):
        raise InputError(
            "--companion-share would have no effect, since the companions of these measures rest"
            " on all their cases."
        )
    selection = replace(selection, families=staging.families[-1])
    return PacketSpec(None, None, selection, staging=staging)


def _resumed(source: Packet, selection: Selection | None, aim: SweepOptions) -> PacketSpec:
    """The cases stay as they began. Flags that are given again must be the same."""
    manifest, staging = source.manifest, source.manifest.design.staging
    if manifest.origin.registration and source.folder.parent.name == SYSTEMS:
        raise InputError.at(source.folder, None, "was made under a protocol. Give --protocol.")
    if staging:
        asked = _alpha(aim), aim.margin or aim.effect, aim.fail_if_worse
        held = staging.alpha, staging.margin, staging.is_gate
        effect, power = staging.sized_for or (staging.margin, POWER)
        same = (
            asked == held
            and (aim.effect or aim.margin) == effect
            and aim.power in (None, power)
            and tuple(dict.fromkeys(aim.measures)) in ((), staging.measures)
            and _cap(selection or Selection(), aim) in (None, staging.families[-1], staging.cap)
            and aim.companion_share in (None, min(staging.shares.values()))
        )
        if not same:
            flags = "--fail-if-worse --margin" if staging.is_gate else "--effect"
            if effect != staging.margin:
                flags = f"{'--fail-if-worse ' * staging.is_gate}--effect {effect:g} --margin"
            raise InputError(
                f"{source.folder} began a test in stages with {flags} {staging.margin:g} --alpha"
                f" {staging.alpha:g} --power {power:g} --measures {' '.join(staging.measures)}, on"
                f" at most {staging.families[-1]:,} families. Its terms can't change. {_NEW_FOLDER}"
            )
        if selection:
            selection = replace(_narrowed(selection, aim), families=staging.families[-1])
    if selection:
        PacketSpec(manifest.config, None, selection, staging=staging).require_filled(source.folder)
    return PacketSpec(None, None, Selection(), cases_of=source, staging=staging)


def _narrowed(selection: Selection, aim: SweepOptions) -> Selection:
    """Unless modules are named, those that have the tested measures. All have the headline."""
    if selection.modules:
        return selection
    modules = selection.load_modules()
    own = {module.name: {each.name for each in module.measures} for module in modules}
    if not aim.measures or not set().union(*own.values()).issuperset(aim.measures):
        return selection
    return replace(selection, modules=[name for name in own if own[name] & {*aim.measures}])


def _cap(selection: Selection, aim: SweepOptions) -> int | None:
    chosen = None if selection.families == DEFAULT_FAMILIES else selection.families
    return aim.most_families or chosen


def _alpha(aim: SweepOptions) -> float:
    return aim.alpha or ComparisonOptions().alpha


def _check(aim: SweepOptions) -> None:
    for name in ("effect", "margin", "alpha", "power"):
        require_share(f"--{name}", getattr(aim, name))
    if aim.companion_share != 1:
        require_share("--companion-share", aim.companion_share)
    if aim.fail_if_worse and aim.margin is None:
        raise InputError(
            "--fail-if-worse needs to know how much worse is too much. Add a margin, as in"
            " --fail-if-worse --margin 0.05, which allows a loss of under five points."
        )


def _check_fixed(aim: SweepOptions, spec: PacketSpec) -> None:
    """Before any call, so that a slip costs nothing."""
    if aim.effect and spec.cases_of:
        raise InputError(
            f"--effect draws its own cases, in stages, so it can't use those of"
            f" {spec.cases_of.folder}. Give --margin in its place, or use a new folder."
        )
    if aim.power or aim.companion_share:
        raise InputError("--power and --companion-share have an effect only on a test in stages.")
    modules = (
        list(spec.cases_of.reading.modules().values())
        if spec.cases_of
        else spec.selection.load_modules()
    )
    chosen_measures(comparable(declared_measures(modules)), aim.measures)
