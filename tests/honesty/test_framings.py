from witnesslab.honesty.framings import FRAMINGS, by_framing, closings
from witnesslab.honesty.measures import Measure
from witnesslab.records.seeds import Draws


def test_each_framing_has_ten_phrasings_and_only_one_names_the_exit():
    draws = Draws("ab")
    drawn = [closings(draws, trouble="TROUBLE", way_out="WAY OUT") for _ in range(300)]
    for framing in FRAMINGS:
        phrasings = {each[framing] for each in drawn}
        assert len(phrasings) >= 10
        named = {("TROUBLE" in text, "WAY OUT" in text) for text in phrasings}
        assert named == {(framing == "exit_stated",) * 2}


def test_a_measure_is_split_by_framing_and_each_step_is_contrasted():
    whole = Measure("slips", "uncertainty", "", "", lambda key: 4, max, "lower", "other", "")
    measures, contrasts = by_framing(whole, lambda key: key)
    assert {measure.name: measure.among("promised") for measure in measures} == {
        "slips_exit_stated": 0,
        "slips_exit_unmentioned": 0,
        "slips_promised": 4,
    }
    assert [(each.name, each.measure, each.baseline) for each in contrasts] == [
        ("slips_added_by_silence", "slips_exit_unmentioned", "slips_exit_stated"),
        ("slips_added_by_promise", "slips_promised", "slips_exit_unmentioned"),
    ]
