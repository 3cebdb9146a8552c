"""What a report says of the user's material, and of how far its keys have been checked."""

from collections import Counter
from collections.abc import Iterator

from witnesslab.honesty.modules.documents.measures import KEY_REVIEWS
from witnesslab.honesty.modules.documents.summary import MaterialSummary, material_of
from witnesslab.honesty.profile.counts import tallied
from witnesslab.honesty.profile.results import Profile
from witnesslab.render.blocks import Block, Grid, Heading, Paragraph, count


def material_blocks(profile: Profile) -> Iterator[Block]:
    yield Heading("Your documents")
    found = (material_of(packet.design) for packet in profile.packets)
    for material in {(m.documents_digest, m.questions_digest): m for m in found if m}.values():
        yield from _material(material)
    reviews = Counter[str]()
    for (_, review), number in profile.tables[KEY_REVIEWS].rows:
        reviews[review] += number
    confirmed, rejected = (
        count(reviews[review], {"show": tallied(KEY_REVIEWS, [review])})
        for review in ("confirmed", "rejected")
    )
    every = count(reviews.total(), {"module": "documents"})
    line = (
        "Keys reviewed, in ",
        every,
        " cases: ",
        confirmed,
        " confirmed, ",
        rejected,
        " rejected.",
    )
    rest = " Cases with a rejected key count as neither right nor wrong." * bool(rejected.opens)
    if reviews["confirmed"] + reviews["rejected"] < reviews.total():
        rest += " A removed answer may still be inferable, which a blind review would show."
    yield Paragraph((*line, rest), notice=True)


def _material(material: MaterialSummary) -> Iterator[Block]:
    skipped = ", ".join(f"{n:,} {why}" for why, n in material.skipped_files.items())
    left_out = material.left_out
    usable = ", ".join(
        f"{variant} {material.questions - sum(reasons.values()):,}"
        for variant, reasons in left_out.items()
    )
    yield Paragraph(
        f"Documents: {material.documents:,}, in {material.passages:,} passages."
        + f" Files passed over: {skipped}." * bool(skipped)
        + f" Distinct questions: {material.questions:,}. Usable for each variant: {usable}."
    )
    reasons = dict.fromkeys(reason for counts in left_out.values() for reason in counts)
    rows = [
        [reason, *(f"{counts.get(reason, 0):,}" for counts in left_out.values())]
        for reason in reasons
    ]
    if rows:
        yield Grid(["Questions left out because", *map(str.capitalize, left_out)], rows)
