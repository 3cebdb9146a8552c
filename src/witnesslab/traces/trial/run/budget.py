"""Holding each arm to the budget that all arms share, and an agent's runs under their caps."""

from collections import defaultdict
from collections.abc import Sequence

from witnesslab.claims.verdict import Reason
from witnesslab.traces.trial.agent.contract import AgentReport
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


class Purse:
    """A run's cost is known only afterwards, so each one is expected to cost the most seen so far.

    One that crashed is charged that much too, since it may have been billed.
    """

    def __init__(self, cap: float | None, each_arm: float | None) -> None:
        self._cap, self._each_arm = cap, each_arm
        self._spent: dict[str, float] = defaultdict(float)
        self._dearest: dict[str, float] = {}
        self._unpriced: dict[str, int] = defaultdict(int)
        self._delivered = False
        self.reported = 0.0

    def add_preparation(self, arm: str, dollars: float | None) -> None:
        self._spent[arm] += dollars or 0

    def add(self, arm: str, report: AgentReport | None) -> None:
        self._delivered |= report is not None
        if report is None or report.dollars is None:
            self._unpriced[arm] += 1
            return
        self._spent[arm] += report.dollars
        self._dearest[arm] = max(report.dollars, self._dearest.get(arm, 0))
        self.reported += report.dollars

    def refusal(self, arm: str, in_flight: Sequence[str]) -> str | None:
        """Why this arm can't start another run beside those in flight, which are named by arm."""
        if self._cap is None and self._each_arm is None:
            return None
        if self._cap is not None and self._delivered and not self._dearest:
            return '--max-cost can\'t be kept, since the agent reports no "dollars".'
        if in_flight and not self._delivered and (self._cap is not None or self._each_arm):
            return "Under a cap, runs go one at a time until one has reported its cost."
        starting = [*in_flight, arm]
        if self._each_arm is not None and self._owed(arm, starting) > self._each_arm + _ROUNDING:
            return (
                f"The next run could take {arm} past its ${self._each_arm:g}. No flag raises the"
                " registered budget: --finish counts the rest as missing."
            )
        if self._cap is not None:
            arms = {*self._spent, *self._unpriced, *starting}
            if sum(self._owed(name, starting) for name in arms) > self._cap + _ROUNDING:
                return f"The next run could pass the cap of ${self._cap:g}. Raise --max-cost."
        return None

    def _owed(self, arm: str, starting: Sequence[str]) -> float:
        dearest = self._dearest.get(arm, max(self._dearest.values(), default=0))
        return self._spent[arm] + dearest * (self._unpriced[arm] + starting.count(arm))
