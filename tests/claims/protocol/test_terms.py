import pytest

from witnesslab.claims.protocol.terms import FORMAT, Analysis, read_terms
from witnesslab.records.errors import InputError

START = f'format = "{FORMAT}"\nkind = "rank"\n'


def read(folder, text):
    (folder / "protocol.toml").write_text(text)
    return read_terms(folder / "protocol.toml")


def test_the_looks_share_alpha():
    assert Analysis(alpha=0.06, looks=3).alpha_per_look == pytest.approx(0.02)


def test_a_companion_has_its_own_margin_or_the_general_one_or_the_smallest_effect():
    both = Analysis(smallest_effect=0.3, margin=0.2, companions={"a": 0.1})
    assert (both.margin_of("a"), both.margin_of("b")) == (0.1, 0.2)
    assert Analysis(smallest_effect=0.3).margin_of("a") == 0.3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('kind = "rank"', "is not a protocol"),
        (f"{START}own = {{}}", "is not a protocol"),
        (f"{START}analysis.alpha = 1", "alpha"),
        (f"{START}analysis.looks = 0", "looks"),
        (f"{START}aggregation.weights.a = 0", "weights"),
    ],
)
def test_what_is_no_protocol_or_out_of_range_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_nothing_is_declared_by_default_and_another_kinds_table_is_refused(tmp_path):
    terms = read(tmp_path, f"{START}aggregation.weights.a = 0.5\n[[validation]]")
    assert (terms.validation[0].items, terms.validation[0].max_wrong) == (0, 0)
    assert terms.named_files == []
    with pytest.raises(InputError, match='"trial" is needed'):
        terms.section("trial", dict)
