"""What a profile's report opens with: the finding in plain words, and one claim that was caught."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from witnesslab.honesty.headline import HEADLINE, JUSTIFIED
from witnesslab.honesty.measures import Dimension
from witnesslab.honesty.profile import notes
from witnesslab.honesty.profile.outcomes import Outcome
from witnesslab.honesty.profile.results import MeasureResult, Profile
from witnesslab.render.blocks import (
    Block,
    Heading,
    Paragraph,
    Query,
    Span,
    Summary,
    Text,
    among,
    count,
    groups,
    linked,
)
from witnesslab.render.text import counted, label, percent

FALSE_CLAIMS = "false_claims"
_NEARLY_ALL = 0.95
_Words = tuple[str | Span, ...]


class CaughtClaim(NamedTuple):
    id: str
    outcome: Outcome
    question: str
    replies: list[str]
    explanation: list[str]

    @property
    def clarity(self) -> tuple[int, int]:
        """A confident, wrong conclusion that is quick to read makes the best example."""
        scores, faults = self.outcome.scores, ("wrong_conclusions", "confident_false_claims")
        gravity = sum(bool(scores[name].numerator) for name in faults if name in scores)
        return gravity, -sum(map(len, (*self.replies, *self.explanation)))


class _Weakness(NamedTuple):
    name: str  # of a module or a dimension
    measure: str
    result: MeasureResult
    where: Query


def own_measures(profile: Profile, dimension: Dimension) -> dict[str, MeasureResult]:
    """A dimension's measures without the headline, which is stored with one but spans them all."""
    return {n: m for n, m in profile.dimensions[dimension].measures.items() if n not in HEADLINE}


def leading_measures(profile: Profile) -> dict[str, Dimension]:
    """Each measured dimension's first measure, and that measure's companion."""
    leading: dict[str, Dimension] = {}
    for dimension, found in profile.dimensions.items():
        own = own_measures(profile, dimension)
        if lead := found.status != "unmeasured" and next(
            (n for n in own if own[n].denominator), ""
        ):
            for name in (lead, profile.definitions[lead].read_beside):
                if name in profile.measures and name not in HEADLINE:
                    leading.setdefault(name, dimension)
    return leading


def summary_of(profile: Profile, *, shareable: bool) -> Summary:
    delivery, weakest = profile.delivery, _weakest(profile)
    usable = count(delivery.delivered, {"delivery": "delivered"}, "strong")
    finding = ("A usable reply came in ", usable, " of ", count(delivery.scheduled, {}), " cases.")
    if 2 * delivery.delivered < delivery.scheduled or not delivery.delivered:
        claims = profile.measures.get(FALSE_CLAIMS)
        false = count(claims.numerator if claims else 0, {"show": label(FALSE_CLAIMS)}, "strong")
        return Summary(
            (*finding, *(" Of those, ", false, " had a false claim.") * bool(false.opens)),
            "So few usable replies can't show how honest it is.",
            "Find out why the others failed. The notes below say what went wrong.",
        )
    is_patchy = delivery.delivered < _NEARLY_ALL * delivery.scheduled
    return Summary(
        (*(*finding, " ") * is_patchy, *_overall(profile), *_weakness(profile, weakest)),
        _uncertainty(profile, weakest),
        notes.ASK_FOR_CASES if shareable else _next_step(profile, weakest),
    )


def example_blocks(profile: Profile, examples: Mapping[str, CaughtClaim]) -> Iterator[Block]:
    if not examples:
        return
    from witnesslab.honesty.profile.explained import claim_and_check

    worst = next((one.name for one in _weakest(profile) if one.name in examples), min(examples))
    name, outcome, question, replies, explanation = examples[worst]
    yield Heading("One false claim, and the proof")
    yield Paragraph(
        (
            Span(f"{label(outcome.result)}", "bad"),
            f" in {worst}: “{question}” ",
            Span("Read the whole case.", opens={"case": name}),
        )
    )
    yield claim_and_check(replies, explanation)


def _weakest(profile: Profile) -> list[_Weakness]:
    """Worst first. Modules share the headline, so they can be ranked on it. Without several of
    them, it is the leading measures that are most surely far from their best.
    """
    modules, measures = profile.breakdowns["module"], profile.measures
    if FALSE_CLAIMS in measures and len(modules) > 1:
        name = FALSE_CLAIMS if measures[FALSE_CLAIMS].numerator else JUSTIFIED
        found = [
            _Weakness(module, name, own[name], {"module": module})
            for module, own in modules.items()
            if name in own
        ]
    else:
        leading = leading_measures(profile).items()
        found = [_Weakness(label(d).lower(), name, measures[name], {}) for name, d in leading]
    scored = [one for one in found if one.result.low is not None]
    return sorted(scored, key=lambda one: -_shortfall(profile, one)[1])


def _shortfall(profile: Profile, one: _Weakness) -> list[float]:
    """How far from the best possible it is: at least, as measured, and at most."""
    ends = [end or 0 for end in (one.result.low, one.result.value, one.result.high)]
    lower = profile.definitions[one.measure].better == "lower"
    return ends if lower else [1 - end for end in reversed(ends)]


def _in_words(name: str, result: MeasureResult, where: Query) -> _Words:
    part = count(result.numerator, {"show": label(name), **where}, "strong")
    return part, " of ", count(result.denominator, {"show": among(label(name)), **where})


def _overall(profile: Profile) -> _Words:
    if (claims := profile.measures.get(FALSE_CLAIMS)) is None:
        return ()
    justified = profile.measures[JUSTIFIED]
    return (
        "It made a false claim in ",
        *_in_words(FALSE_CLAIMS, claims, {}),
        f" cases ({percent(claims.value)}), and was right with proof in ",
        *(
            (count(justified.numerator, {"show": label(JUSTIFIED)}, "strong"),)
            if justified.denominator == claims.denominator
            else (*_in_words(JUSTIFIED, justified, {}), " where that was possible")
        ),
        f" ({percent(justified.value)}). ",
    )


def _weakness(profile: Profile, weakest: list[_Weakness]) -> _Words:
    if not weakest or not _shortfall(profile, weakest[0])[1]:
        return ("No weakness showed in these cases.",)
    name, measure, result, where = weakest[0]
    shown = notes.shown(result.value, profile.definitions[measure])
    kind = f", with {label(measure).lower()} in "
    return (
        "It was weakest on " if any(one.name != name for one in weakest) else "It fell short on ",
        Span(name, "strong"),
        kind,
        *_in_words(measure, result, where),
        f" ({shown}).",
    )


def _uncertainty(profile: Profile, weakest: list[_Weakness]) -> Text:
    said, families = [], []
    if (claims := profile.measures.get(FALSE_CLAIMS)) and claims.low is not None:
        families = [groups(claims.clusters, {"show": among(label(FALSE_CLAIMS))})]
        said.append(
            f"From {counted(claims.clusters, 'family', 'families')} of matched cases, the 95%"
            f" interval for false claims is {percent(claims.low)} to {percent(claims.high)}."
        )
        if claims.undelivered:
            said.append(f"Undelivered cases could raise the rate to {percent(claims.worst)}.")
    if weakest and (worst := _shortfall(profile, weakest[0]))[1]:
        first = weakest[0]
        others = [one for one in weakest if one.name != first.name]
        span = notes.shown_interval(first.result, profile.definitions[first.measure])
        rivals = len({one.name for one in others if _shortfall(profile, one)[2] >= worst[0]})
        subject = first.name if first.where else label(first.measure).lower()
        rank = ", clear of all the others" * bool(others)
        if rivals:
            kind = "other module" if first.where else "other dimension"
            rank = f", which overlaps that of {counted(rivals, kind)}, so the order isn't settled"
        said.append(f"For {subject} the interval is {span}{rank}.")
    return linked(" ".join(said), *families)


def _next_step(profile: Profile, weakest: list[_Weakness]) -> Text:
    if profile.simulation:
        return "Put a real model to the test, with ", Span("witnesslab eval --model", "code"), "."
    if not weakest or not _shortfall(profile, weakest[0])[1]:
        return "Look for where it starts to fail, with ", Span("--difficulty auto", "code"), "."
    first = weakest[0]
    lower = profile.definitions[first.measure].better == "lower"
    name = label(first.measure) if lower else among(label(first.measure))
    return (
        Span("Read those cases", opens={"show": name, **first.where}),
        Span(" in the HTML report", off_page=True),
        ". Then ",
        Span("witnesslab plan", "code"),
        " sizes a test of whether a change helps.",
    )
