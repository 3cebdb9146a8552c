"""Holding one arm to the budget that all arms share."""

from witnesslab.claims.verdict import Reason
from witnesslab.traces.trial.arms.contract import Spend
from witnesslab.traces.trial.formats import LogEntry, TrialPlan

_ROUNDING = 1e-9


class Meter:
    """Is shown what an arm used, and keeps the first breach."""

    def __init__(self, plan: TrialPlan, arm: str, preparation: Spend) -> None:
        self._plan, self._arm = plan, arm
        self.breach: Reason | None = None
        self.dollars = 0.0
        self._add_own(preparation.dollars)
        if budget := plan.budget:
            self._hold(preparation.seconds, budget.preparation_seconds, "seconds to prepare")

    def add_entry(self, entry: LogEntry) -> None:
        limit = self._plan.setup.context_characters
        self._hold(entry.context_characters, limit, "characters of context for one case")
        if self._plan.budget and entry.status != "failed":
            self._hold(entry.seconds, self._plan.budget.seconds, "seconds for one case")
        if entry.answer:
            self._add_own(entry.answer.spend.dollars)
            self.add_call(0, entry.answer.spend.output_tokens)

    def add_call(self, dollars: float | None, output_tokens: int | None) -> None:
        self.dollars += dollars or 0
        if budget := self._plan.budget:
            self._hold(self.dollars, budget.dollars, "dollars")
            self._hold(output_tokens, budget.output_tokens, "output tokens for one case")

    def _add_own(self, dollars: float | None) -> None:
        if not self._plan.approved:
            self._hold(dollars, 0, "dollars with no approved protocol")
        self.add_call(dollars, 0)

    def _hold(self, used: float | None, limit: float | None, what: str) -> None:
        if self.breach or used is None or limit is None or used <= limit + _ROUNDING:
            return
        text = f"{self._arm} used {used:,.6g} {what}, and the budget is {limit:,.6g}."
        self.breach = Reason("budget_breach", "invalid", text)
