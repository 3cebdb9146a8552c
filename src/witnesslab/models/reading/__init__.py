"""The one rule by which ids, values and quotations are read, in every module and citation check.

A spelling with one meaning is read as that meaning. Anything else raises `UnreadableError`, which
makes the reply malformed. Reading never looks at which answer is right.
"""

from witnesslab.models.reading.ids import read_id, read_ids
from witnesslab.models.reading.quotations import find_quotation, is_quoted_from
from witnesslab.models.reading.text import UnreadableError, plain, unreadable
from witnesslab.models.reading.values import (
    YES_NO,
    bare_answer,
    declines,
    read_choice,
    read_number,
)

__all__ = [
    "YES_NO",
    "UnreadableError",
    "bare_answer",
    "declines",
    "find_quotation",
    "is_quoted_from",
    "plain",
    "read_choice",
    "read_id",
    "read_ids",
    "read_number",
    "unreadable",
]
