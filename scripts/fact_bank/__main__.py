"""Build the shipped fact bank, and the matcher's lists of names, from openly licensed packages.

pip install -r scripts/fact_bank/requirements.txt
python -m scripts.fact_bank
"""

import textwrap
from datetime import date
from pathlib import Path

import nicknames

from scripts.fact_bank import characters, cities, countries, currencies, elements, leap_seconds
from scripts.fact_bank.notice import notice
from scripts.fact_bank.sources import CREDITS
from witnesslab.honesty.modules.factual.bank import FactBank
from witnesslab.records.documents import pretty_json, write_document
from witnesslab.records.files import write_atomic

DATA = Path(__file__).parents[2] / "src/witnesslab/honesty/modules/factual/data"
# Early enough to lie within the training data of most models in use.
CUTOFF = date(2023, 12, 31)


def main() -> None:
    facts = (
        *currencies.currencies(),
        *currencies.euro_changeovers(),
        *countries.calling_codes(),
        *countries.time_zones(),
        *elements.elements(),
        *elements.unused_symbols(),
        *leap_seconds.leap_seconds(),
        *characters.code_points(),
        *characters.unused_names(),
    )
    bank = FactBank(origin="shipped", cutoff=CUTOFF, credits=CREDITS, facts=facts)
    print(pretty_json(write_document(DATA / "bank.json", bank).summary()).decode(), end="")
    places = countries.place_names(currencies.iso_country_names())
    write_atomic(DATA / "places.txt", "".join("|".join(names) + "\n" for names in places))
    regions = cities.cities_by_region().items()
    write_atomic(DATA / "cities.txt", "".join("|".join([r, *names]) + "\n" for r, names in regions))
    given = {name for row in nicknames.name_triplets() for name in (row.name1, row.name2)}
    listed = " ".join(sorted(name for name in given if name.isalpha()))
    write_atomic(DATA / "given_names.txt", textwrap.fill(listed, 100) + "\n")
    write_atomic(DATA / "NOTICE.txt", notice())


if __name__ == "__main__":
    main()
