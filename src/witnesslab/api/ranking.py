"""Testing an error localiser against shortcuts, and what has to be exported or registered first."""

from collections.abc import Iterator
from pathlib import Path

from witnesslab.models.runner import Progress, RunOptions
from witnesslab.records.memory import rare_collections
from witnesslab.traces.ranking.candidates import AnyCandidates, Candidate, as_candidates
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.export import RankingExport
from witnesslab.traces.ranking.jobs import (
    example_texts,
    explored_sessions,
    export_sessions,
    score_candidates,
    stored_scores,
    write_pinned_rules,
)
from witnesslab.traces.ranking.results import Ranking, SessionScores
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.sources import result_path

__all__ = [
    "Candidate",
    "RankDesign",
    "export_for_ranking",
    "held_out_scores",
    "rank",
    "result_path",
    "write_ranking_report",
    "write_ranking_rules",
]


@rare_collections()
def rank(
    source: Path | str,
    candidate: AnyCandidates = None,
    design: RankDesign | None = None,
    *,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Ranking:
    """Score a candidate, or a list of them, and the controls on a store's or study's held-out data.

    The scoring goes in the ledger first, and the result is kept in the folder's `results`, whatever
    it says. On a frozen study's test split it costs a look, unless the very same predictions were
    scored before. `options` and `progress` are for a model candidate. Several candidates share
    one look and its alpha, and their verdicts are in the result's `leaderboard`.
    """
    candidates, design = as_candidates(candidate), design or RankDesign()
    return score_candidates(Path(source), candidates, design, options, progress)


def held_out_scores(source: Path | str, result: Ranking) -> Iterator[SessionScores]:
    """Every ranker's scores and flags for each held-out session of a result that `source` keeps."""
    return stored_scores(Path(source), result)


def export_for_ranking(
    source: Path | str,
    output: Path | str,
    design: RankDesign | None = None,
    *,
    online: bool = False,
) -> RankingExport:
    """Write the sessions and stress tests that an outside candidate must score. It costs no look.

    For an `online` candidate it adds sessions that are cut short. Near misses are left out unless
    the design says that sessions will be `scored_alone`.
    """
    return export_sessions(Path(source), Path(output), design or RankDesign(), online=online)


def write_ranking_rules(
    path: Path | str, candidate: AnyCandidates = None, design: RankDesign | None = None
) -> ScoringRules:
    """Write scoring rules to edit and then freeze, pinning the features and the stress tests."""
    return write_pinned_rules(Path(path), as_candidates(candidate), design or RankDesign())


def write_ranking_report(
    source: Path | str,
    result: Ranking,
    output: Path | str | None = None,
    *,
    show_text: bool = False,
) -> Path:
    """Write a result's page, by default beside it. It holds trace text only with `show_text`."""
    from witnesslab.render.files import write_outputs
    from witnesslab.traces.ranking.view import ranking_view

    sessions = explored_sessions(Path(source), result, with_text=show_text)
    texts = example_texts(Path(source), result) if show_text and not sessions else None
    path = Path(output) if output else result_path(source, result).with_suffix(".html")
    write_outputs(ranking_view(result, texts, sessions), report=path)
    return path
