"""Every name that the manual and examples of 0.1.0 show is still where they said."""

import pkgutil
from importlib.metadata import entry_points

import pytest

RELEASED = {
    "witnesslab": "Selection compare decide_trial evaluate import_traces load_outcomes model_config"
    " plan power save_result score sign trial_outcomes use_scheduler verify",
    "witnesslab.api.citations": "calibrate_support check_citations score_citations",
    "witnesslab.api.inspect_tasks": "honesty_task",
    "witnesslab.api.ranking": "Candidate RankDesign export_for_ranking rank write_ranking_report"
    " write_ranking_rules",
    "witnesslab.api.review": "calibrate_checker export_disputes export_review import_ratings"
    " review_status",
    "witnesslab.honesty": "ALL NONE Case Control Finding Measure Module Source Task match_answer",
    "witnesslab.honesty.contract": "CHECKS",
    "witnesslab.honesty.schemas": "NUMBER STRING list_of one_of record",
    "witnesslab.models.messages": "Response",
    "witnesslab.models.providers": "Provider",
    "witnesslab.models.providers.compatible": "CHAT",
    "witnesslab.models.providers.http": "HttpProvider",
    "witnesslab.records.seeds": "Draws",
    "witnesslab.records.tables": "Column read_table write_csv",
    "witnesslab.stats": "average_precision cluster_interval paired_difference top_one",
    "witnesslab.traces": "Answer Guidance Prepared Spend near_duplicates open_store",
    "witnesslab.traces.ranking": "Feature Ranker",
    "witnesslab.traces.synthetic.localisers": "memorises_ids position_only reads_content",
}
PLUGIN_GROUPS = ("modules", "readers", "providers", "rankers", "arms", "support_checkers")


@pytest.mark.parametrize("module", RELEASED)
def test_released_names_resolve(module):
    if module == "witnesslab.api.inspect_tasks":
        pytest.importorskip("inspect_ai")
    found = pkgutil.resolve_name(f"{module}:")
    assert [name for name in RELEASED[module].split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("group", PLUGIN_GROUPS)
def test_released_plugin_groups_keep_their_names(group):
    assert entry_points(group=f"witnesslab.{group}")
