import numpy as np
import pytest

from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import NO_ERROR
from witnesslab.traces.ranking.prediction_files import read_features, read_predictions
from witnesslab.traces.sessions import Session, Step

SIZES = {"a": 2, "b": 3}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / ("p.jsonl" if text.startswith("{") else "p.csv")
        path.write_text(text)
        return path

    return save


@pytest.mark.parametrize(
    ("text", "base", "expected"),
    [
        (
            "session,step,score\na,1,0.5\na,0,2\nb,2,1\n",
            0,
            {"a": [2, 0.5], "b": [-np.inf] * 2 + [1]},
        ),
        ("ID;Predicted step\na;2\nb;None\n", 1, {"a": 1, "b": NO_ERROR}),
        ("session,step\na,0\nb,\nz,9\n", 0, {"a": 0, "b": None}),
        ('{"id": "b", "scores": [1, 0.25, 1e-7]}\n', 0, {"b": [1, 0.25, 1e-7]}),
    ],
)
def test_each_layout_is_read(saved, text, base, expected):
    found = read_predictions(saved(text), SIZES, base).by_session
    assert {name: np.asarray(value).tolist() for name, value in found.items()} == expected


def test_other_sessions_and_unscored_steps_are_counted(saved):
    found = read_predictions(saved("session,step,score\nb,0,1\nz,0,1\n"), SIZES, 0)
    assert (found.other_ids, found.unscored_steps) == ({"z"}, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("session,step\na,2\n", "row 2: .*steps are 0 to 1. Check --index-base"),
        ("session,step\na,0\na,1\n", "row 3: .*another prediction"),
        ("session,step,score\na,0,1\na,0,2\n", "row 3: .*another score"),
        ("session,step,score\na,0,high\n", "row 2: .*high"),
        ("session,guess\na,0\n", 'needs "step"'),
        ('{"id": "a", "scores": [1]}\n', "each of the 2 steps"),
    ],
)
def test_bad_file_is_refused_with_its_place(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_predictions(saved(text), SIZES, 0)


def test_feature_table_must_cover_every_step(saved):
    path = saved("session,step,x,y\na,0,1,2\na,1,3,4\nb,0,5,6\n")
    feature = read_features(path, {"a": 2}, 0, online=False)
    assert feature.of(Session(id="a", steps=(Step("user"),) * 2)).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(InputError, match="no row: b"):
        read_features(path, SIZES, 0, online=False)
