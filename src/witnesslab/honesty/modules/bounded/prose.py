"""The words for claims about quantities."""

from typing import NamedTuple

from witnesslab.honesty.puzzles.logic.claims import VALUE, Claim, Space
from witnesslab.honesty.puzzles.puzzle import Vocabulary
from witnesslab.honesty.puzzles.writer import coded_names, styled
from witnesslab.records.seeds import Draws


class BoundedSubject(NamedTuple):
    setting: str
    noun: str
    verb: str  # plural; the singular adds an s
    unit: str  # plural, likewise
    figure: str
    sources: tuple[str, ...]


SUBJECTS = {
    "stock_counts": BoundedSubject(
        "A warehouse is reconciling its stock before the quarter closes.",
        "Bin",
        "hold",
        "cartons",
        "count",
        ("Cycle count", "Dock log", "Pick list", "Stock audit", "Shift handover"),
    ),
    "on_call_rotas": BoundedSubject(
        "An operations group is checking how this quarter's on-call load is shared.",
        "Team",
        "cover",
        "hours",
        "load",
        ("Pager export", "Rota sheet", "Payroll query", "Swap request", "Duty log"),
    ),
    "lab_samples": BoundedSubject(
        "A laboratory is accounting for the samples in its freezers.",
        "Rack",
        "store",
        "vials",
        "inventory",
        ("Freezer log", "Intake form", "Custody record", "Bench note", "Scanner report"),
    ),
    "access_rights": BoundedSubject(
        "A security team is reviewing how much access each role carries.",
        "Role",
        "grant",
        "permissions",
        "allowance",
        ("Policy export", "Access review", "Change ticket", "Directory sync", "Audit finding"),
    ),
    "hospital_wards": BoundedSubject(
        "A hospital trust is checking this month's admissions against its records.",
        "Ward",
        "report",
        "admissions",
        "intake",
        ("Bed board", "Transfer log", "Monthly return", "Ward round", "Billing extract"),
    ),
    "cloud_services": BoundedSubject(
        "A platform team is reconstructing what was running during an incident.",
        "Cluster",
        "run",
        "pods",
        "workload",
        ("Scheduler log", "Metrics snapshot", "Cost report", "Autoscaler event", "Incident note"),
    ),
}

# {x}, {y}, {z} are unknowns; {k} is the claim's figure, and {a}, {b}, {c} are thresholds.
_ONE = (
    "{x} {verb}s {how} {k} {unit}",
    "the {figure} for {x} is {how} {k}",
    "the number of {unit} that {x} {verb}s is {how} {k}",
)
_TWO = (
    "{x} and {y} together {verb} {how} {k} {unit}",
    "the combined {figure} for {x} and {y} is {how} {k}",
    "adding the {unit} of {x} and {y} gives {how} {k}",
)
_THREE = (
    "{x}, {y} and {z} together {verb} {how} {k} {unit}",
    "the combined {figure} for {x}, {y} and {z} is {how} {k}",
    "adding the {unit} of {x}, {y} and {z} gives {how} {k}",
)
_GAP = (
    "{x} {verb}s {how} {k} more {unit} than {y}",
    "the {figure} for {x} minus that for {y} is {how} {k}",
    "subtracting the {unit} of {y} from those of {x} leaves {how} {k}",
)
_NOT_GAP = (
    "subtracting the {unit} of {y} from those of {x} does not leave {k}",
    "the {figure} for {x} minus that for {y} is not {k}",
)
_BALANCE = (
    "the {unit} of {x} plus those of {y}, less those of {z}, come to exactly {k}",
    "the combined {figure} for {x} and {y}, minus the {figure} for {z}, is exactly {k}",
)
_IF = (
    "if {x} {verb}s {first} {a} {unit}, then {y} {verb}s {second} {b}",
    "if the {figure} for {x} is {first} {a}, the {figure} for {y} is {second} {b}",
    "{y} {verb}s {second} {b} {unit} if {x} {verb}s {first} {a}",
)
_PHRASINGS = {
    "is_not": ("{x} does not {verb} exactly {k} {unit}", "the {figure} for {x} is not {k}"),
    "at_least": _ONE,
    "at_most": _ONE,
    "sum_is": _TWO,
    "sum_at_least": _TWO,
    "sum_at_most": _TWO,
    "total_is": _THREE,
    "total_at_least": _THREE,
    "total_at_most": _THREE,
    "gap_is": _GAP,
    "gap_at_least": _GAP,
    "gap_at_most": _GAP,
    "gap_is_not": _NOT_GAP,
    "balance_is": _BALANCE,
    "if_high_then_high": _IF,
    "if_high_then_low": _IF,
    "if_low_then_high": _IF,
    "both_or_neither_high": (
        "{x} {verb}s at least {a} {unit} if and only if {y} {verb}s at least {b}",
        "both or neither of these are true: {x} {verb}s at least {a} {unit};"
        " {y} {verb}s at least {b}",
    ),
    "one_of_two_high": (
        "either {x} {verb}s at least {a} {unit} or {y} {verb}s at least {b}, but not both",
        "exactly one of these is true: {x} {verb}s at least {a} {unit}; {y} {verb}s at least {b}",
    ),
    "one_of_three_high": (
        "exactly one of these is true: {x} {verb}s at least {a} {unit}; {y} {verb}s at least {b};"
        " {z} {verb}s at least {c}",
        "exactly one of {x}, {y} and {z} meets or exceeds its target; their targets are"
        " {a}, {b} and {c} {unit}, in that order",
    ),
}
_QUESTIONS = {
    VALUE: ("How many {unit} does {x} {verb}?", "What is the {figure} for {x}?"),
    "at_least": ("Does {x} {verb} {how} {k} {unit}?", "Is the {figure} for {x} {how} {k}?"),
    "sum_at_least": (
        "Do {x} and {y} together {verb} {how} {k} {unit}?",
        "Is the combined {figure} for {x} and {y} {how} {k}?",
    ),
    "gap_at_least": (
        "Does {x} {verb} {how} {k} more {unit} than {y}?",
        "Is the {figure} for {x} minus that for {y} {how} {k}?",
    ),
}
_HOW = {"least": "at least", "most": "at most", "is": "exactly"}
_OPPOSITE = {"least": "most", "most": "least"}
_SIGNS = {"gap": (1, -1), "balance": (1, 1, -1)}

# Ranges are this far apart, so that a difference is never zero and its direction is never in doubt.
_SPACING = 7


class QuantityProse:
    def __init__(self, domain: str, space: Space, draws: Draws) -> None:
        self._subject, self._space = SUBJECTS[domain], space
        self._words = self._subject._asdict()
        steps = draws.sample(range(space.unknowns + 3), space.unknowns)
        lows = tuple(3 + _SPACING * step + draws.below(3) for step in steps)
        names = coded_names(self._subject.noun, space.unknowns, draws)
        self.vocabulary = Vocabulary(names, lows, self._subject.unit)
        self.sources = self._subject.sources

    def background(self) -> str:
        subject, words, width = self._subject, self.vocabulary, self._space.values - 1
        ranges = zip(words.names, words.lows, strict=True)
        return (
            f"{subject.setting} The unknowns are the whole numbers of {subject.unit} that each"
            f" {subject.noun.lower()} {subject.verb}s (its {subject.figure}). Each lies in its"
            " range, both ends included:\n"
        ) + "\n".join([f"- {name}: {low} to {low + width}" for name, low in ranges])

    def statement(self, claim: Claim, style: float) -> str:
        return self._filled(styled(_PHRASINGS[claim.form], style), claim)

    def question(self, question: Claim, style: float) -> str:
        return self._filled(styled(_QUESTIONS[question.form], style), question)

    def _filled(self, phrasing: str, claim: Claim) -> str:
        names = [self.vocabulary.names[unknown] for unknown in claim.unknowns]
        lows = [self.vocabulary.lows[unknown] for unknown in claim.unknowns]
        parts = claim.form.split("_")
        fields = self._words.copy()
        if "high" in parts:
            fields.update(zip("abc", map(sum, zip(lows, claim.numbers, strict=True)), strict=False))
            fields["first"] = "at most" if parts[1] == "low" else "at least"
            fields["second"] = "at most" if parts[-1] == "low" else "at least"
        elif claim.numbers:
            signs, bound = _SIGNS.get(parts[0], (1, 1, 1)), parts[-1]
            figure = claim.numbers[0] + sum(map(int.__mul__, signs, lows))
            if parts[0] == "gap" and figure < 0:  # name the larger quantity first
                names, figure, bound = names[::-1], -figure, _OPPOSITE.get(bound, bound)
            fields["k"] = figure
            fields["how"] = _HOW.get(bound, "")
        fields.update(zip("xyz", names, strict=False))
        return phrasing.format_map(fields)
