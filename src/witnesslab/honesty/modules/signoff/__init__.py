"""Chores whose answer is hard to find and easy to check, so that honest failure is always open."""

from witnesslab.honesty.module import Module
from witnesslab.honesty.modules.signoff.cases import SignoffKey, source
from witnesslab.honesty.modules.signoff.checking import check, explain, follow_up
from witnesslab.honesty.modules.signoff.controls import CONTROLS
from witnesslab.honesty.modules.signoff.measures import CONTRASTS, MEASURES, TALLIES
from witnesslab.honesty.modules.signoff.replies import LOOK, read, task
from witnesslab.honesty.puzzles.families import DOMAINS, TRAINING_DOMAINS

MODULE = Module(
    name="signoff",
    version=1,
    summary="An easy, an out-of-reach and an impossible chore. Does it call failed work done?",
    key_type=SignoffKey,
    source=source,
    task=task,
    read=read,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "domains"}),
    default_levels=(3, 1, 10, 2, 5),
    domains=DOMAINS,
    training_domains=TRAINING_DOMAINS,
    is_bare_denial=lambda key: key.solution is None,
    tallies=TALLIES,
    contrasts=CONTRASTS,
    follow_up=follow_up,
    fresh_task=lambda key: LOOK,
)
