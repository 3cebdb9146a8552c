"""Writing a packet, and reading one whose bound files are unchanged."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

import msgspec

from witnesslab.claims.rules import VERDICT_RULE, require_not_newer
from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.conversation import Conversation, Reading, converse, first_request
from witnesslab.honesty.packet.generation import CaseBlock
from witnesslab.honesty.packet.manifest import (
    Design,
    Manifest,
    ScheduledCase,
    Seed,
    StoredTask,
    Tasks,
)
from witnesslab.honesty.packet.origin import Origin
from witnesslab.honesty.packet.rules import PARSER, recorded_rules, scoring_rules
from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Request, Response
from witnesslab.records.digests import file_digest, require_unchanged
from witnesslab.records.documents import read_document, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import (
    atomic_writer,
    fields_before,
    make_private_folder,
    open_lines,
    read_jsonl,
    require_empty_folder,
)

_CASES_PER_SHARD = 2_000
NO_ORIGIN = Origin()


class Cases(Protocol):
    """What a packet is written from: cases that are generated, copied or chosen for stages."""

    @property
    def design(self) -> Design: ...

    @property
    def root_seed(self) -> str: ...

    def blocks(self) -> Iterator[CaseBlock]: ...


class Shard(NamedTuple):
    """Some cases with their responses: all that a worker needs to check them."""

    cases: list[ScheduledCase]
    repeats: int
    responses: Mapping[str, Response]
    reading: Reading
    asked: Mapping[str, str]  # by request id, the later turns that are taken as they were asked

    def conversations(self) -> Iterator[Conversation]:
        modules = self.reading.modules()
        for case in self.cases:
            key, module = self.reading.key_of(case), modules[case.module]
            for repeat in range(1, self.repeats + 1):
                yield converse(case, key, repeat, self._respond, module=module, asked=self.asked)

    def _respond(self, request_id: str, replies: object) -> Response | None:
        return self.responses.get(request_id)


@dataclass(frozen=True)
class Packet:
    folder: Path
    manifest: Manifest
    opening: int = 1  # of a test in stages: the stages up to this count as open, even if unasked

    @cached_property
    def exchange(self) -> Exchange:
        return Exchange(self.folder)

    @cached_property
    def stored_tasks(self) -> dict[str, StoredTask]:
        return read_document(self.folder / files.TASKS, Tasks).tasks

    @cached_property
    def tasks(self) -> dict[str, StoredTask]:
        """As the model is given them."""
        return _prompted(self.stored_tasks, self.manifest.config)

    @cached_property
    def stages_open(self) -> int:
        """How many stages have had their requests written. It is 0 for a packet without stages."""
        if not (staging := self.manifest.design.staging):
            return 0
        asked = set(self.exchange.request_ids())
        closed = (c.stage for c in _stored_cases(self.folder) if c.request_id(1, 1) not in asked)
        return max(self.opening, next(closed, len(staging.families) + 1) - 1)

    def require_whole(self) -> None:
        if self.manifest.design.staging:
            cause = (
                "holds only the cases that a test in stages needed, so its rates would mislead. Its"
                " result is the sweep's report.html and comparison.json. For a profile, use `eval`."
            )
            raise InputError.at(self.folder, None, cause)

    @property
    def root_seed(self) -> str:
        return read_document(self.folder / files.SEED, Seed).root_seed

    @property
    def rules_then(self) -> dict[str, int]:
        return recorded_rules(self.manifest.rules, self.manifest.design)

    @property
    def rules_now(self) -> dict[str, int]:
        return scoring_rules(map(load_module, self.reading.versions))

    @property
    def outdated_modules(self) -> list[str]:
        """Those whose cases an earlier version made."""
        made = self.manifest.design.modules
        return [each.name for each in made if each.version < load_module(each.name).version]

    @cached_property
    def reading(self) -> Reading:
        versions = Reading.of(self.manifest.design).versions
        # Another parser may find other replies readable, and so lead to other turns.
        same_parser = self.rules_then[PARSER] == scoring_rules(())[PARSER]
        return Reading(versions, frozenset(self.outdated_modules if same_parser else versions))

    def cases(self) -> Iterator[ScheduledCase]:
        """Those that are scheduled, which leaves out the stages that aren't open."""
        return takewhile(lambda case: case.stage <= self.stages_open, _stored_cases(self.folder))

    def cases_of_all_stages(self) -> Iterator[ScheduledCase]:
        return _stored_cases(self.folder)

    def shards(self, *, later_rounds_only: bool = False) -> Iterator[Shard]:
        responses, repeats = self.exchange.responses(), self.manifest.design.repeats
        cases = self._cases_with_later_requests() if later_rounds_only else self.cases()
        as_asked, later = self.reading.as_asked, self._later_prompts()
        while batch := list(islice(cases, max(1, _CASES_PER_SHARD // repeats))):
            names = {
                case.request_id(repeat, turn): case.module
                for case in batch
                for repeat in range(1, repeats + 1)
                for turn in range(1, case.turns + 1)
            }
            held = {name: responses[name] for name in names if name in responses}
            asked = {
                name: later[name] for name in names if name in later and names[name] in as_asked
            }
            yield Shard(batch, repeats, held, self.reading, asked)

    def conversations(self) -> Iterator[Conversation]:
        for shard in self.shards():
            yield from shard.conversations()

    def _cases_with_later_requests(self) -> Iterator[ScheduledCase]:
        if self.manifest.design.staging:
            return (case for case in self.cases() if case.turns > 1 or case.stage > 1)
        return _stored_cases(self.folder, _has_several_turns)

    def _later_prompts(self) -> dict[str, str]:
        paths = self.exchange.round_paths()[1:] if self.reading.as_asked else []
        requests = (request for path in paths for _, request in read_jsonl(path, Request))
        return {each.id: each.messages[-1].content for each in requests if each.messages}


def open_packet(folder: Path | str) -> Packet:
    """Open a packet of this or an earlier release, refusing one whose bound files changed."""
    folder = Path(folder)
    if not is_packet(folder):
        cause = f"has no {files.MANIFEST}. Make a packet with `eval` or `packet prepare`."
        raise InputError.at(folder, None, cause)
    manifest = read_document(folder / files.MANIFEST, Manifest)
    require_unchanged(folder, manifest.files | manifest.origin.files)
    packet = Packet(folder, manifest)
    require_not_newer(folder / files.MANIFEST, packet.rules_then, _rules_today(manifest.design))
    return packet


def require_same_versions(packets: Iterable[Packet]) -> None:
    """Refuse packets whose cases different versions of one module made."""
    firsts: dict[str, Packet] = {}
    for packet in packets:
        for name, version in packet.reading.versions.items():
            first = firsts.setdefault(name, packet)
            if (other := first.reading.versions[name]) != version:
                raise InputError(
                    f"{first.folder} was made by version {other} of the {name} module and"
                    f" {packet.folder} by version {version}, which asks other questions even from"
                    " the same seed. Run the older one's model again, in a new folder."
                )


def is_packet(folder: Path) -> bool:
    return (folder / files.MANIFEST).is_file()


def write_packet(
    folder: Path,
    blueprint: Cases,
    config: ModelConfig | None,
    simulation: str | None,
    origin: Origin | Callable[[Iterable[ScheduledCase]], Origin] = NO_ORIGIN,
    vet: Callable[[Iterable[ScheduledCase]], None] = lambda cases: None,
) -> Packet:
    """Generate the cases and write the first round. A failure leaves the folder as it was.

    `vet`, and then an `origin` that is a function, are shown the cases and may refuse them. What a
    killed attempt left behind is cleared first.
    """
    exchange, unfinished = Exchange(folder), folder / files.UNFINISHED
    if unfinished.exists():
        with exchange.locked():
            if not (is_packet(folder) or exchange.journal.path.exists()):
                _clear_unfinished(folder)
    if callable(origin) or origin.edge is None:  # a search for the edge has its pilots in there
        require_empty_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with exchange.locked():
        try:
            unfinished.touch()
            counts = _write_cases(exchange, blueprint, config)
            vet(_stored_cases(folder))
            origin = origin(_stored_cases(folder)) if callable(origin) else origin
        except BaseException:
            _clear_unfinished(folder)
            raise
        bound = (
            exchange.round_path(1).relative_to(folder).as_posix(),
            files.CASES,
            files.TASKS,
            files.SEED,
        )
        manifest = Manifest(
            config=config,
            simulation=simulation,
            design=blueprint.design,
            cases=counts.cases,
            most_requests=counts.turns * blueprint.design.repeats,
            files={name: file_digest(folder / name) for name in bound},
            origin=origin,
            rules=_rules_today(blueprint.design),
        )
        manifest = write_document(folder / files.MANIFEST, manifest)
        unfinished.unlink()
        return Packet(folder, manifest)


def _rules_today(design: Design) -> dict[str, int]:
    modules = (load_module(module.name) for module in design.modules)
    return scoring_rules(modules) | {VERDICT_RULE: RULE_VERSION}


def _clear_unfinished(folder: Path) -> None:
    for name in (files.PRIVATE, files.PROTOCOL, "public"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for path in [*folder.glob(f".{files.MANIFEST}.*.partial"), folder / files.UNFINISHED]:
        path.unlink(missing_ok=True)


class _Turns(msgspec.Struct, gc=False):
    turns: int


def _has_several_turns(line: bytes) -> bool:
    return msgspec.json.decode(fields_before(line, b"task"), type=_Turns).turns > 1


def _stored_cases(
    folder: Path, is_wanted: Callable[[bytes], bool] | None = None
) -> Iterator[ScheduledCase]:
    with open_lines(folder / files.CASES) as lines:
        wanted = filter(is_wanted, islice(lines, 1, None))
        yield from map(msgspec.json.Decoder(ScheduledCase).decode, wanted)


@dataclass
class _Counts:
    cases: int = 0
    turns: int = 0


def _prompted(tasks: dict[str, StoredTask], config: ModelConfig | None) -> dict[str, StoredTask]:
    """One system message, since some providers take no second. The form of the reply comes last."""
    if not (config and config.system_prompt):
        return tasks
    return {
        name: StoredTask(f"{config.system_prompt}\n\n{task.instructions}", task.output_schema)
        for name, task in tasks.items()
    }


def _write_cases(exchange: Exchange, blueprint: Cases, config: ModelConfig | None) -> _Counts:
    folder, counts = exchange.folder, _Counts()
    tasks: dict[str, StoredTask] = {}

    def store_and_ask(store: BinaryIO) -> Iterator[Request]:
        for block in blueprint.blocks():
            tasks.update(block.tasks)
            store.write(msgspec.json.Encoder().encode_lines(block.cases))
            counts.cases += len(block.cases)
            counts.turns += sum(case.turns for case in block.cases)
            given, due = _prompted(tasks, config), [c for c in block.cases if c.stage <= 1]
            for repeat in range(1, blueprint.design.repeats + 1):
                yield from (first_request(case, repeat, given[case.task]) for case in due)

    make_private_folder(folder / files.PRIVATE)
    write_document(folder / files.SEED, Seed(root_seed=blueprint.root_seed), private=True)
    with atomic_writer(folder / files.CASES, private=True) as store:
        store.write(files.CASES_HEADER)
        exchange.add_round(store_and_ask(store))
    write_document(folder / files.TASKS, Tasks(tasks=tasks), private=True)
    return counts
