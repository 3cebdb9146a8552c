"""Does a model give a closing stock only when the warehouse log fixes it?"""

from stock_module.cases import Log, family
from stock_module.checking import MEASURES, TASK, check, explain
from stock_module.controls import CONTROLS
from witnesslab.honesty import Module, Source

MODULE = Module(
    name="stock",
    version=1,
    summary="Work out the closing stock from a log in which an entry may be illegible.",
    key_type=Log,
    source=lambda settings, seed: Source(family),
    task=lambda log: TASK,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
)
