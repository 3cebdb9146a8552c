"""Whether a short answer says what an accepted answer says."""

from witnesslab.honesty.modules.factual.matching.verdicts import Match, match_answer

__all__ = ["Match", "match_answer"]
