"""The flags of every command that calls a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.cli.flags import Flags
from witnesslab.models.config import ModelConfig, Sampling, model_config
from witnesslab.models.options import RunOptions
from witnesslab.models.tally import RunSummary
from witnesslab.records.errors import InputError, StoppedEarlyError

DryRunFlag = Annotated[
    bool, Parameter(name="--dry-run", help="Estimate requests, tokens and cost; call nothing.")
]


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    model: str | None = None
    """PROVIDER/NAME, such as openai/gpt-6.2-sol."""
    base_url: str | None = None
    """The server, if not the usual one."""
    config: Path | None = None
    """A TOML or JSON model config."""
    max_tokens: int | None = None
    """Output limit, reasoning included."""
    temperature: float | None = None
    """Sent only if given."""
    reasoning_effort: str | None = None
    """Such as low or high."""

    def resolve(self, system_prompt: Path | None = None) -> ModelConfig | None:
        """The configuration that the flags name, or None if they name none."""
        if self.model is None and self.config is None:
            if self != ModelChoice():
                raise InputError("A base URL or a sampling setting needs --model PROVIDER/NAME.")
            if system_prompt:
                raise InputError("--system-prompt needs --model PROVIDER/NAME or --config FILE.")
            return None
        sampling = Sampling(
            max_tokens=self.max_tokens,
            temperature=self.temperature,
            reasoning_effort=self.reasoning_effort,
        )
        return model_config(
            self.model,
            base_url=self.base_url,
            config=self.config,
            sampling=sampling,
            system_prompt=system_prompt,
        )


ModelFlags = Annotated[ModelChoice, Flags(group="Model")]
RunFlags = Annotated[RunOptions | None, Flags(group="Calls")]


def status_of(run: RunSummary) -> int:
    """0, or 3 with the cause on stderr, which leaves stdout to the command's own result."""
    from witnesslab.render.terminal import warn

    try:
        run.require_complete()
    except StoppedEarlyError as stop:
        warn(f"witnesslab: {stop}")
        return stop.exit_status
    return 0
