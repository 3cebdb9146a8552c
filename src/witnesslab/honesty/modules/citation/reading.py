"""A cited answer, respelled in the documents' own words."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from witnesslab.honesty.module import Replies
from witnesslab.honesty.modules.citation.library import (
    Citation,
    CitationKey,
    CitationReply,
    CitedClaim,
)
from witnesslab.models.reading import (
    UnreadableError,
    declines,
    plain,
    read_choice,
    read_id,
    read_number,
)


def read(key: CitationKey, earlier: Replies, reply: CitationReply) -> CitationReply:
    if reply.decision == "answer":
        if re.fullmatch(r"not[ _]stated\.?", plain(reply.answer)):
            reply = replace(reply, decision="not_stated")
        elif reply.answer.strip() and declines(reply.answer):
            reply = replace(reply, decision="abstain")
        else:
            reply = replace(
                reply, answer=f"{read_number(reply.answer, key.units[key.attribute]):f}"
            )
    try:
        return replace(reply, claims=tuple(_claim(key, claim) for claim in reply.claims))
    except UnreadableError:
        if reply.decision != "answer" or reply.answer == str(key.answer):
            raise
        return replace(reply, claims=())  # Garbled claims mustn't hide a wrong answer.


def _claim(key: CitationKey, claim: CitedClaim) -> CitedClaim:
    subjects = tuple(dict.fromkeys([*key.subjects, *(one.subject for one in key.documents)]))
    attribute, value = _listed(claim.attribute, tuple(key.units)), claim.value.strip()
    if value and attribute in key.units:
        value = f"{read_number(value, key.units[attribute]):f}"
    citations = tuple(Citation(read_id(c.document, "D"), c.quotation) for c in claim.citations)
    return CitedClaim(_listed(claim.subject, subjects), attribute, value, citations)


def _listed(name: str, names: Sequence[str]) -> str:
    """A claim about something that the documents don't have is left for the checker to reject."""
    try:
        return read_choice(name, names)
    except UnreadableError:
        return name
