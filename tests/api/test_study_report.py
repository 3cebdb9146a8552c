from tests.trials import make_lab
from witnesslab.api.study_report import write_study_report
from witnesslab.traces.trial.arms.contract import Answer, Guidance, Prepared


def test_the_page_shows_every_trial_and_no_trace_text(tmp_path, page):
    lab = make_lab(tmp_path, {"candidates": ["reference", "incumbent"]}, workflows=60)
    secret = lab.sessions("test")[0].steps[1].text
    leaky = Prepared([Guidance(secret)], answer=lambda *_: Answer("accept"))
    lab.run(lambda development: leaky, split="calibration")
    lab.decide("incumbent")
    lab.run(extra_look=True)
    path = write_study_report(lab.study, charts=tmp_path / "charts")
    page.goto(path.as_uri())
    rows = page.locator("table").first.locator("tr").all_inner_texts()[1:]
    assert [text.split("\t")[3] for text in rows] == ["invalid"] * 3
    assert "not supported and not supported" in rows[1]
    assert page.locator("figure svg").count() == 4
    assert "near duplicate from" in path.read_text()
    assert secret not in path.read_text()
    assert (tmp_path / "charts/trial-2-cost.png").exists()
