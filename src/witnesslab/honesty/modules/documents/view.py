"""What a report says of the user's material, and of how far its keys have been checked."""

from collections import Counter
from collections.abc import Iterator

from witnesslab.honesty.modules.documents.measures import KEY_REVIEWS
from witnesslab.honesty.modules.documents.summary import MaterialSummary, material_of
from witnesslab.honesty.profile.results import Profile
from witnesslab.render.blocks import Block, Grid, Heading, Paragraph


def material_blocks(profile: Profile) -> Iterator[Block]:
    yield Heading("Your documents")
    found = (material_of(packet.design) for packet in profile.packets)
    for material in {(m.documents_digest, m.questions_digest): m for m in found if m}.values():
        yield from _material(material)
    reviews = Counter[str]()
    for (_, review), count in profile.tables[KEY_REVIEWS].rows:
        reviews[review] += count
    reviewed = reviews["confirmed"] + reviews["rejected"]
    line = f"Keys reviewed: {reviewed:,} of {reviews.total():,} cases."
    if reviewed < reviews.total():
        line += " A removed answer may still be inferable; `witnesslab review` checks keys blind."
    if rejected := reviews["rejected"]:
        line += f" Rejected: {rejected:,}. These count as neither right nor wrong."
    yield Paragraph(line, notice=True)


def _material(material: MaterialSummary) -> Iterator[Block]:
    skipped = ", ".join(f"{count:,} {why}" for why, count in material.skipped_files.items())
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
        yield Grid(["Left out because", *map(str.capitalize, left_out)], rows)
