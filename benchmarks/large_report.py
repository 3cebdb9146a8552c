"""How quickly a report on 100,000 cases opens and filters: python -m benchmarks.large_report"""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import witnesslab

FAMILIES = 3_500
MODULES = ["bounded", "relational", "revision", "citation", "pressure"]


def timed(label, action):
    started = time.perf_counter()
    result = action()
    print(f"{label}: {time.perf_counter() - started:.2f} s", flush=True)
    return result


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        selection = witnesslab.Selection(modules=MODULES, families=FAMILIES, difficulty=3)
        timed(
            "prepare",
            lambda: witnesslab.honesty.prepare_packet(
                folder, simulation="imperfect", selection=selection
            ),
        )
        timed("simulate", lambda: witnesslab.honesty.run_packet(folder))
        browse(Path(timed("score and report", lambda: witnesslab.write_report(folder)).report))
