"""What a ranking opens with, and the words that its page uses."""

from witnesslab.render.blocks import Fold, Query, Span, Summary, Text, count, glossary, groups
from witnesslab.render.text import percent
from witnesslab.traces.ranking import counts
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.tables import MEASURES, clusters, gain, shown

_DESIGNS = {
    "test": "Test split",
    "cross_validation": "Grouped cross-validation",
    "workflow_holdout": "Workflows held out in turn",
}
_WORDS = {
    "Top-one": "how often a ranker's highest score in a session is on a step labelled wrong.",
    "Average precision (AP)": "how near the top of its order a ranker puts all the wrong steps.",
    "False alarms": "sessions with no error in which it flags a step, or gives no prediction.",
    "Precision, recall, F1": "the share of flagged steps that are wrong, the share of wrong steps"
    " that are flagged, and the harmonic mean of the two.",
    "Online": "it scores each step without seeing the later ones.",
    "Control": "a shortcut that understands nothing. A candidate has to beat them all.",
}
_CONTROLS = {
    "random": "chance.",
    "constant_step": "picks the step number that was most often wrong.",
    "last_step": "picks the agent's latest step.",
    "never_flag": "names no step.",
    "position_length": "learns from where a step stands and how long it is.",
    "structural": "learns from those, and from roles, tools, errors and repeats.",
    "text": "learns from the words in a step.",
    "rules": "learns from the rulepack's labels.",
    "matched_features": "learns from just the features that the candidate declares.",
}


def summary_of(ranking: Ranking, where: Query | None) -> Summary:
    primary, control = ranking.rules.primary, ranking.strongest_control
    leader = next((one.ranker for one in ranking.leaderboard), ranking.candidate and "candidate")
    ours, other = (leader, control) if leader else (control, "random")
    first, second = (percent(getattr(ranking.rankers[k], primary).value) for k in (ours, other))
    name = Span(ranking.candidate or shown(ranking, ours), "strong")
    subject = (name,) if leader else ("The best shortcut, ", name, ",")
    rival = f"the best shortcut, {control}" if leader else "chance"
    measure = MEASURES[primary].lower() + " (how often its first pick finds the error)" * (
        primary == "top_one"
    )
    finding = (
        *subject,
        f" scores {first} on {measure}, against {second} for {rival}.",
    )
    pair = next((p for p in ranking.comparisons if (p.first, p.second) == (ours, other)), None)
    lead = f"Taken alone, the difference is {gain(getattr(pair, primary))} points. " if pair else ""
    doubt = (
        f"{lead}{_DESIGNS[ranking.design]}: ",
        count(ranking.sessions, where),
        " held-out sessions, ",
        count(ranking.with_error, counts.behind(counts.WITH_ERROR, where)),
        f" with an error. {level(ranking)} intervals, clustered by {ranking.unit} (",
        groups(clusters(ranking, ranking), counts.behind(counts.FOR_PRIMARY, where)),
        ").",
    )
    return Summary(finding, doubt, _next_step(ranking, leader, where))


def level(ranking: Ranking) -> str:
    return f"{100 * (1 - ranking.alpha):.4g}%"


def words_of(ranking: Ranking) -> Fold:
    controls = {name: what for name, what in _CONTROLS.items() if name in ranking.rankers}
    return glossary(_WORDS | controls, "What the measures and controls mean")


def _next_step(ranking: Ranking, leader: str | None, where: Query | None) -> Text:
    if not leader:
        return "Put a localiser of your own against it, with ", Span("--candidate", "code"), "."
    if ranking.supported and ranking.design == "test":
        return "Have someone else check it, with ", Span("witnesslab verify", "code"), "."
    if ranking.rankers[leader].top_one.value == 1:
        return "It missed no error here, so try it on sessions of another kind."
    misses = counts.behind(counts.of(counts.MISSES, leader), where)
    return Span("Read its misses", opens=misses), Span(" in the HTML report", off_page=True), "."
