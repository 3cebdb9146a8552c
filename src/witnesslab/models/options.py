"""How a run goes. No setting here changes what the model is asked, so a resume may differ."""

import math

import msgspec

from witnesslab.records.errors import InputError

MAX_CONCURRENCY = 4096


class RunOptions(msgspec.Struct, frozen=True, kw_only=True):
    concurrency: int = 16
    """The most calls at once."""
    max_cost: float | None = None
    """A cap in US dollars, kept across resumes."""
    batch: bool = False
    """Use OpenAI's or Anthropic's batch API."""
    timeout: float = 600.0
    """Seconds to wait for a reply, or for more of a streamed one."""
    max_attempts: int = 8
    """Tries for one request."""
    keep_going: bool = False
    """Go on even if most replies are truncated or malformed."""
    deadline: float | None = None  # seconds for a whole call, even while its stream flows
    poll_seconds: float = 30.0  # the longest gap between looks at a batch

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"--concurrency must be from 1 to {MAX_CONCURRENCY:,}.")
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise InputError("--max-cost must be a number of US dollars, 0 or more.")
        if not 0 < self.timeout < math.inf:
            raise InputError("--timeout must be a number of seconds above 0.")
        if self.max_attempts < 1:
            raise InputError("--max-attempts must be 1 or more.")
        if not self.poll_seconds > 0:
            raise InputError("poll_seconds must be above 0.")
