import pytest

from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.sealed_choices import (
    KEPT,
    Choices,
    can_read_choices,
    is_revealed,
    keep_choices,
    read_choices,
    reveal_choices,
)
from witnesslab.claims.protocol.terms import Commitments
from witnesslab.records.errors import CheckFailedError, InputError

SEED = "1" * 64


@pytest.mark.parametrize("held_out", [{"domains": ("a",)}, {"modules": {"a": "1"}}])
def test_choices_open_only_the_commitment_that_was_made_to_them(tmp_path, held_out):
    record, choices = Record(tmp_path), Choices(seed=SEED, **held_out)
    committed = Commitments(seed=choices.seed_commitment, held_out=choices.held_out_commitment)
    assert Choices(seed=SEED).held_out_commitment == ""
    with pytest.raises(InputError, match="only the author"):
        read_choices(record, committed)
    for other in (Choices(seed=SEED), Choices(seed="2" * 64, **held_out)):
        keep_choices(record, other)
        with pytest.raises(CheckFailedError, match="commit to"):
            reveal_choices(record, committed)
    keep_choices(record, choices)
    assert (can_read_choices(record), is_revealed(record)) == (True, False)
    kept = tmp_path / KEPT
    assert (kept.stat().st_mode & 0o077, kept.parent.stat().st_mode & 0o077) == (0, 0)
    reveal_choices(record, committed)
    kept.unlink()
    assert (can_read_choices(record), read_choices(record, committed).seed) == (True, SEED)
