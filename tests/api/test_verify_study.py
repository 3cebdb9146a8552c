from tests.signing import AUTHOR, REVIEWER, trace_protocol
from witnesslab.api.protocol import freeze_protocol
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import desk_sessions, write_fixtures


def test_a_study_is_reviewed_and_verified_like_a_protocol(cli, tmp_path):
    store, study = tmp_path / "store", tmp_path / "study"
    write_fixtures(tmp_path / "runs.jsonl", desk_sessions("0" * 64, workflows=30, tasks=1, runs=1))
    import_traces([tmp_path / "runs.jsonl"], store)
    protocol = trace_protocol(tmp_path, split=split_store(store, study).assignment_digest)
    freeze_protocol(protocol)
    freeze_study(study, protocol=protocol)
    review = ["protocol", "review", study, "--decision", "approve", "--reviewer"]
    assert cli(*review, AUTHOR, "--key", tmp_path / AUTHOR).status == 1
    assert cli(*review, REVIEWER, "--key", tmp_path / REVIEWER).status == 0
    verified = cli("verify", study, "--allowed-signers", tmp_path / "allowed_signers", "--json")
    assert (verified.status, verified.json["approval"]["approvers"]) == (0, [REVIEWER])
    assert cli("verify", store).status == 0
    for file in (
        study / "manifest.json",
        study / "reviews/review-1.json",
        next(store.rglob("*.parquet")),
    ):
        original = file.read_bytes()
        file.write_bytes(original + b" ")
        failed = cli("verify", study)
        assert (failed.status, file.name in failed.out) == (1, True)
        file.write_bytes(original)
