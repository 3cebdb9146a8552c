"""The credits and licence texts that ship beside the data."""

from collections import defaultdict
from importlib.metadata import files

from scripts.fact_bank.sources import CREDITS, NICKNAMES, PYTHON_UCD

_OPENING = """\
bank.json and the lists of places and names hold data selected and reworded from these sources.
GeoNames data is used under https://creativecommons.org/licenses/by/4.0/.
"""


def notice() -> str:
    sources = (*CREDITS, NICKNAMES)
    holders = defaultdict(list)
    for source in sources:
        for file in [] if source is PYTHON_UCD else files(source.name.split()[0]) or []:
            if file.name.startswith("LICENSE"):
                holders[file.read_text(encoding="utf-8").strip()].append(source.name)
    listed = "\n".join(f"- {one.name}: {one.data}. {one.licence}." for one in sources)
    texts = (f"==== {', '.join(names)}\n\n{text}\n" for text, names in holders.items())
    return "\n".join([_OPENING, listed, "", *texts])
