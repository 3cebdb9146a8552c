"""How quickly a report on 112,000 cases is written, opens and filters.

    python -m benchmarks.large_report [--against OTHER/bin/witnesslab]

With `--against`, another installation writes its own report on the same number of cases.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.runner import WITNESSLAB, Used, measure

FAMILIES = 3_500
MODULES = ["bounded", "relational", "revision", "citation", "pressure"]


def written(command: Path, folder: Path) -> Used:
    cases = ["--modules", *MODULES, "--families", FAMILIES, "--difficulty", 3]
    measure(command, "packet", "prepare", "--simulation", "imperfect", *cases, "--output", folder)
    measure(command, "packet", "run", folder)
    return measure(command, "report", folder)


def timed(label, action):
    started = time.perf_counter()
    action()
    print(f"{label}: {time.perf_counter() - started:.2f} s", flush=True)


def browse(report):
    def open_page():
        page.goto(report.as_uri())
        page.wait_for_selector("#detail .transcript")

    def filter_cases():
        page.select_option("select[name=result]", "right_answer_bad_witness")
        page.wait_for_selector("#detail h3:has-text('right answer bad witness')")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        timed("open, to the first case's details", open_page)
        print(page.inner_text("#matches"), f"in {report.stat().st_size / 1e6:.0f} MB")
        timed("filter, to the first match's details", filter_cases)
        browser.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another installation's command")
    against = parser.parse_args().against
    with tempfile.TemporaryDirectory() as name:
        ours = written(WITNESSLAB, Path(name) / "ours")
        print(f"score and report {ours}", flush=True)
        browse(Path(name) / "ours/report.html")
        if against:
            theirs = written(against, Path(name) / "theirs")
            print(f"the other        {theirs}  we take {ours.wall / theirs.wall:.2f} of its time")


if __name__ == "__main__":
    main()
