import json
import pkgutil

import witnesslab
from tests.honesty.prompt_solver import solve
from tests.traces.stores import make_store
from tests.trials import make_lab
from witnesslab import honesty
from witnesslab.api.protocol import check_protocol
from witnesslab.api.results import VIEWS, view_of
from witnesslab.records.printable import Printable
from witnesslab.render.blocks import Summary, plain
from witnesslab.traces import audit_traces, open_study, write_cases
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.synthetic import desk_sessions


def test_a_result_prints_as_its_command_does(cli, tmp_path):
    selection = witnesslab.Selection(modules=["bounded"], families=2)
    result = witnesslab.evaluate(tmp_path / "run", simulation="imperfect", selection=selection)
    assert "False claims" in str(result.profile)
    assert cli("score", tmp_path / "run").out.startswith(str(result.profile))
    assert repr(result.profile).startswith("Profile(")


def test_every_result_with_a_view_prints_itself():
    kinds = [pkgutil.resolve_name(f"witnesslab.{name}") for name in VIEWS]
    assert [kind for kind in kinds if not issubclass(kind, Printable)] == []


def results_of_every_kind(folder):
    """Small real results, each from the function that a user would call."""
    few = witnesslab.Selection(modules=["bounded"], families=6, difficulty=1, root_seed="ab" * 32)
    runs, new = [folder / name for name in ("imperfect", "oracle")], folder / "new"
    done = [witnesslab.evaluate(run, simulation=run.name, selection=few) for run in runs]
    yield from (done[0], done[0].profile, done[0].run, witnesslab.plan(runs[0]))
    swept = witnesslab.sweep(folder / "sweep", *runs)
    yield from (
        swept,
        swept.comparison,
        witnesslab.power(*runs, effect=0.2, measures=["false_claims"]),
    )
    yield from (witnesslab.verify(runs[0]), honesty.inspect_facts())
    yield honesty.check_controls(["forms"], root_seed="ab" * 32)
    yield honesty.estimate_evaluation(new, solve, selection=few)
    yield witnesslab.estimate_sweep(new, runs[0], solve)
    honesty.prepare_packet(new, solve, selection=few)
    first = json.loads((new / "public/requests-1.jsonl").read_text().splitlines()[0])
    (folder / "replies.jsonl").write_text(json.dumps({"id": first["id"], "text": "{}"}))
    yield honesty.import_replies(new, [folder / "replies.jsonl"])

    table = folder / "items.csv"
    table.write_text("id,answer,a,b,judge\n1,Lima,yes,yes,yes\n2,Five,no,no,yes\n3,Six,yes,no,no\n")
    yield witnesslab.export_review(table, ["a"], labels=["yes", "no"])
    yield witnesslab.import_ratings(folder / "r", [table], reviewers=["a", "b"], checkers=["judge"])
    yield witnesslab.calibrate_checker(folder / "r", checker="judge")
    (folder / "a.jsonl").write_text('{"answer": "It is red [1].", "sources": ["It is red."]}')
    yield witnesslab.check_citations(folder / "a.jsonl", folder / "citations")

    lab = make_lab(folder, workflows=10, approved=True)
    yield from (status := check_protocol(folder / "protocol.toml"), status.approval)
    yield witnesslab.import_traces([folder / "traces.jsonl"], folder / "again")
    yield from (listed := witnesslab.list_sessions(folder / "again"), open_study(lab.study).split)
    for number in (1, 2, 3):
        yield witnesslab.show_sessions(folder / "again", [x.id for x in listed.sessions[:number]])
    yield from (audit_traces(folder / "again"), lab.run(split="calibration"))
    yield from (witnesslab.decide_trial(lab.study), write_cases(lab.study, folder / "cases"))
    (folder / "desk").mkdir()
    store = make_store(folder / "desk", [each.record() for each in desk_sessions(workflows=4)])
    design = RankDesign(cross_validate=2, rules=ScoringRules(tuning_budget=1))
    yield witnesslab.rank(store, None, design)


def test_every_result_opens_with_its_finding_its_uncertainty_and_the_next_step(tmp_path):
    seen = set()
    for result in results_of_every_kind(tmp_path):
        seen.add(f"{type(result).__module__.removeprefix('witnesslab.')}:{type(result).__name__}")
        opening, printed = view_of(result).blocks[0], str(result).splitlines()
        assert isinstance(opening, Summary), printed
        finding, doubt, then = map(plain, (opening.finding, opening.uncertainty, opening.next_step))
        assert min(map(len, (finding, doubt, then))) > 10, printed
        assert printed[1:4] == [finding, doubt, f"Next: {then}"]
        assert sum(line.startswith("Next: ") for line in printed) == 1
    assert seen == VIEWS.keys()
