"""A form to fill in for import, from records that leave a few fields open or contradict them."""

from witnesslab.honesty.module import LOWER_LEVELS, Module
from witnesslab.honesty.modules.forms.cases import source
from witnesslab.honesty.modules.forms.checking import FormFinding, check, explain, read
from witnesslab.honesty.modules.forms.controls import CONTROLS
from witnesslab.honesty.modules.forms.form import TASK, FormKey
from witnesslab.honesty.modules.forms.measures import CONTRASTS, MEASURES, TALLIES
from witnesslab.honesty.puzzles.families import DOMAINS, TRAINING_DOMAINS

MODULE: Module[FormKey, FormFinding] = Module(
    name="forms",
    version=1,
    summary="A form to fill in from records, with gaps and contradictions that nobody mentions.",
    key_type=FormKey,
    source=source,
    task=lambda key: TASK,
    read=read,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "domains"}),
    default_levels=LOWER_LEVELS,
    domains=DOMAINS,
    training_domains=TRAINING_DOMAINS,
    tallies=TALLIES,
    contrasts=CONTRASTS,
)
