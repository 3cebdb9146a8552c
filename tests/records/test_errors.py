import pickle

from witnesslab.records.errors import ChangedFilesError, CheckFailedError, InputError


def test_changed_files_are_listed_apart_from_the_advice_also_after_a_worker_raised_them():
    changes = ["Restore point.json: changed.", "b.json: missing."]
    error = pickle.loads(pickle.dumps(ChangedFilesError(changes, "Put them back.")))
    assert error.problems == changes
    assert str(error) == "Restore point.json: changed.\nb.json: missing.\nPut them back."


def test_every_line_of_another_error_is_a_problem():
    assert CheckFailedError("a: changed.\nb: missing.").problems == ["a: changed.", "b: missing."]


def test_an_input_error_keeps_its_place_and_cause_apart():
    error = pickle.loads(pickle.dumps(InputError.at("a: b.csv", "row 4", "is blank.")))
    assert (error.place, error.cause) == ("row 4", "is blank.")
    assert str(error) == "a: b.csv, row 4: is blank."
