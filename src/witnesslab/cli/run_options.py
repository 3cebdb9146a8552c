"""The flags of every command that calls a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from witnesslab.models.config import ModelConfig, Sampling, model_config
from witnesslab.models.options import RunOptions
from witnesslab.models.tally import RunSummary
from witnesslab.records.errors import InputError, StoppedEarlyError
from witnesslab.render.terminal import warn

_DEFAULTS = RunOptions()

DryRunFlag = Annotated[
    bool, Parameter(name="--dry-run", help="Estimate requests, tokens and cost; call nothing.")
]


@Parameter(name="*", group=Group("Model"))
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    model: Annotated[str | None, Parameter(help="PROVIDER/NAME, such as openai/gpt-5.")] = None
    base_url: Annotated[str | None, Parameter(help="The server, if not the usual one.")] = None
    config: Annotated[Path | None, Parameter(help="A TOML or JSON model config.")] = None
    max_tokens: Annotated[int | None, Parameter(help="Output limit, reasoning included.")] = None
    temperature: Annotated[float | None, Parameter(help="Sent only if given.")] = None
    reasoning_effort: Annotated[str | None, Parameter(help="Such as low or high.")] = None

    def resolve(self) -> ModelConfig | None:
        """The configuration that the flags name, or None if they name none."""
        if self.model is None and self.config is None:
            if self != ModelFlags():
                raise InputError("A base URL or a sampling setting needs --model PROVIDER/NAME.")
            return None
        sampling = Sampling(
            max_tokens=self.max_tokens,
            temperature=self.temperature,
            reasoning_effort=self.reasoning_effort,
        )
        return model_config(
            self.model, base_url=self.base_url, config=self.config, sampling=sampling
        )


@Parameter(name="*", group=Group("Calls"))
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    concurrency: Annotated[int, Parameter(help="The most calls at once.")] = _DEFAULTS.concurrency
    max_cost: Annotated[
        float | None, Parameter(help="A cap in US dollars, kept across resumes.")
    ] = None
    batch: Annotated[bool, Parameter(help="Use OpenAI's or Anthropic's batch API.")] = False
    timeout: Annotated[float, Parameter(help="Seconds for one call.")] = _DEFAULTS.timeout
    max_attempts: Annotated[int, Parameter(help="Tries for one request.")] = _DEFAULTS.max_attempts

    def resolve(self) -> RunOptions:
        return RunOptions(**vars(self))


NO_MODEL_FLAGS = ModelFlags()
NO_RUN_FLAGS = RunFlags()


def status_of(run: RunSummary) -> int:
    """0, or 3 with the cause on stderr, which leaves stdout to the command's own result."""
    try:
        run.require_complete()
    except StoppedEarlyError as stop:
        warn(f"witnesslab: {stop}")
        return stop.exit_status
    return 0
