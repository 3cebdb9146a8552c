"""What a user can ask of a trial. It loads nothing heavy, since `--help` reads it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from witnesslab.models.config import Model
from witnesslab.models.options import RunOptions
from witnesslab.records.errors import InputError

if TYPE_CHECKING:
    from witnesslab.models.runner import Progress
    from witnesslab.traces.trial.arms.contract import Prepared
    from witnesslab.traces.trial.arms.development import Development

MOST_REPEATS = 100

NamedArm = str | Callable[["Development"], "Prepared"]


@dataclass(frozen=True)
class TrialOptions:
    """The keywords of `run_trial` and the flags of `traces trial`."""

    candidate: NamedArm = "reference"
    """context:FILE, an arm's name, MODULE:NAME, FILE.py:NAME, "command:WORDS" or results:FILE."""
    _: KW_ONLY
    agent: str | Callable[[dict[str, Any]], Any] | None = None
    """Your agent, which runs whole tasks for every arm: a command, or FILE.py:NAME."""
    repeats: int = 1
    """How often the agent runs each task for each arm."""
    export: Path | str | None = None
    """Write each arm's tasks and context to this folder, for an agent that runs elsewhere."""
    runs: Sequence[Path | str] = ()
    """Its results: a table, or ARM=PATH for a Harbor job, tau2's results or an Inspect log."""
    dry_run: bool = False
    """Say what would run and whether it can succeed, and run nothing."""
    incumbent: NamedArm = "incumbent"
    """Your unchanged agent, named in the same way."""
    cases: Path | str | None = None
    """Your own cases or tasks. Without it, they are derived from the traces."""
    corrections: Path | str | None = None
    """Your own corrections of development sessions."""
    rules: Path | str | None = None
    """Your own rules, each citing corrections."""
    checker: str | Callable[[Any, Any], bool] | None = None
    """MODULE:NAME or FILE.py:NAME of the function for checks that have a "test"."""
    per_unit: int | None = None
    """Derive cases from at most this many calls in each assignment unit."""
    split: Literal["calibration", "test"] | None = None
    """The split to judge on: test if the result can be confirmatory, and otherwise calibration."""
    held_out_only: bool = False
    """Run only the repeats and that split."""
    context_characters: int | None = None
    """Each arm's limit on history or guidance for one case, if no protocol sets it."""
    offline: bool = False
    """Write the model's requests, and call nothing."""
    replies: Sequence[Path | str] = ()
    """Replies to those requests. Each file answers one arm."""
    finish: bool = False
    """Close the trial, counting open cases as failed or missing."""
    again: bool = False
    """Repeat a finished trial as a new one."""
    extra_look: bool = False
    """Go past the registered looks, which makes every trial on the test split invalid."""
    model: Model | None = None
    options: RunOptions | None = None  # for the model's calls or the agent's runs
    progress: "Progress | None" = None

    def __post_init__(self) -> None:
        if self.whole_tasks:
            self._check_agent()
        elif self.repeats != 1:
            raise InputError(
                "--repeats is for whole tasks, so it needs --agent, --export or --runs."
            )
        elif self.model is None and (not self.calls_model or self.calls != RunOptions()):
            raise InputError(
                "--offline, --replies and settings for calls need --model or --config."
            )
        if self.split not in (None, "calibration", "test"):
            raise InputError('The split is "calibration" or "test".')

    def _check_agent(self) -> None:
        if not 1 <= self.repeats <= MOST_REPEATS:
            raise InputError(f"--repeats must be from 1 to {MOST_REPEATS}.")
        if isinstance(self.runs, str | Path):
            object.__setattr__(self, "runs", [self.runs])
        if self.agent is not None and (self.export or self.runs):
            raise InputError("One agent serves every arm: give --agent, or --export and --runs.")
        if self.model is not None or self.checker or not self.calls_model:
            raise InputError(
                "An agent calls its own model and runs its own tests, so leave out --model,"
                " --checker, --offline and --replies."
            )
        calls = self.calls
        used = RunOptions(
            concurrency=calls.concurrency, max_cost=calls.max_cost, timeout=calls.timeout
        )
        if calls != (used if self.agent else RunOptions()):
            raise InputError(
                "--concurrency, --max-cost and --timeout are the only settings for an agent's runs,"
                " and they need --agent."
            )

    @property
    def whole_tasks(self) -> bool:
        return bool(self.agent is not None or self.export or self.runs)

    @property
    def calls(self) -> RunOptions:
        return self.options or RunOptions()

    @property
    def calls_model(self) -> bool:
        """False if the model's replies come in files."""
        return not (self.offline or self.replies)
