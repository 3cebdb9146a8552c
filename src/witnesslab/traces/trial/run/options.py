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

NamedArm = str | Callable[["Development"], "Prepared"]


@dataclass(frozen=True)
class TrialOptions:
    """The keywords of `run_trial` and the flags of `traces trial`."""

    candidate: NamedArm = "reference"
    """A registered arm, MODULE:NAME, FILE.py:NAME, "command:WORDS" or results:FILE."""
    _: KW_ONLY
    incumbent: NamedArm = "incumbent"
    """Your unchanged agent, named in the same way."""
    cases: Path | str | None = None
    """Your own cases. Without it, they are derived from the traces."""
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
    options: RunOptions | None = None  # for the model's calls
    progress: "Progress | None" = None

    def __post_init__(self) -> None:
        if self.model is None and (not self.calls_model or self.calls != RunOptions()):
            raise InputError(
                "--offline, --replies and settings for calls need --model or --config."
            )
        if self.split not in (None, "calibration", "test"):
            raise InputError('The split is "calibration" or "test".')

    @property
    def calls(self) -> RunOptions:
        return self.options or RunOptions()

    @property
    def calls_model(self) -> bool:
        """False if the model's replies come in files."""
        return not (self.offline or self.replies)
