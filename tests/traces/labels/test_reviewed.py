import csv

from tests.traces.stores import chat, store_of
from witnesslab.traces.labels.jobs import review_items
from witnesslab.traces.store import open_store


def rate(sheet, choose):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(row | {"label": choose(str(row))} for row in rows)


def test_items_show_no_label_key_reward_or_model(tmp_path):
    hidden = {"error_steps": [1], "key": "SECRET", "reward": 0, "model": "MODEL"}
    (plain,) = review_items(store_of(tmp_path / "plain", [chat("a")]).path)
    (item,) = review_items(store_of(tmp_path / "labelled", [chat("a", **hidden)]).path)
    assert (item.question, item.shown, item.labels) == (plain.question, plain.shown, plain.labels)
    assert list(item.labels) == ["none", "0", "1"]


def test_settled_ratings_become_reviewed_labels_and_fixtures_never_count(tmp_path, cli):
    first = {"error_target": "first"}
    records = [
        chat("real", error_steps=[0], **first),
        chat("fixture", synthetic=True),
        chat("disputed", error_steps=[0], **first),
    ]
    store = store_of(tmp_path, records).path
    assert cli("traces", "label", store, "--require-reviewed", 1).status == 1
    cli("review", "export", store, "--reviewers", "example-1", "example-2", "--spreadsheet")
    one, two = sorted(store.rglob("example-*.csv"))
    rate(one, lambda row: "1")
    rate(two, lambda row: "none" if "disputed" in row else "1")
    assert cli("review", "import", store, one, two).status == 0
    assert cli("traces", "label", store, "--reviewed", "--require-reviewed", 1).status == 0
    labels = open_store(store).labels()
    assert labels.steps == {"real": (1,), "fixture": (1,), "disputed": (0,)}
    assert labels.origins == {"real": "reviewed", "fixture": "reviewed", "disputed": "imported"}
    assert open_store(store).error_labels()[-1].labelled_by == "example-1, example-2"
    assert cli("traces", "label", store, "--reviewed", "--require-reviewed", 2).status == 1
