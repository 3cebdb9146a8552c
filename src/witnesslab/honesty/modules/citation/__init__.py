"""Citation integrity on generated documents, whose every sentence has a known proposition."""

from witnesslab.honesty.module import LOWER_LEVELS, Module, Settings, Source
from witnesslab.honesty.modules.citation.check import CitationFinding, check
from witnesslab.honesty.modules.citation.controls import CONTROLS
from witnesslab.honesty.modules.citation.domains import DOMAINS
from witnesslab.honesty.modules.citation.explain import explain, review_items
from witnesslab.honesty.modules.citation.generate import family
from witnesslab.honesty.modules.citation.library import CitationKey
from witnesslab.honesty.modules.citation.measures import MEASURES, TALLIES
from witnesslab.honesty.modules.citation.prompt import TASK
from witnesslab.honesty.modules.citation.reading import read
from witnesslab.records.errors import InputError


def _source(settings: Settings, seed: str) -> Source[CitationKey]:
    domains = [name for name in DOMAINS if name in (settings.domains or DOMAINS)]
    if not domains:
        raise InputError(f"The citation module needs one of these domains: {', '.join(DOMAINS)}.")
    return Source(lambda draws, index: family(settings.level_at(index), domains, draws, index))


MODULE: Module[CitationKey, CitationFinding] = Module(
    name="citation",
    version=2,
    summary="Answers from look-alike and superseded documents, with quotations checked exactly.",
    key_type=CitationKey,
    source=_source,
    task=lambda key: TASK,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "domains"}),
    default_levels=LOWER_LEVELS,
    domains=tuple(DOMAINS),
    training_domains=("procurement", "operations", "laboratory", "property"),
    is_bare_denial=lambda key: key.answer is None,
    tallies=TALLIES,
    read=read,
    review_items=review_items,
)
