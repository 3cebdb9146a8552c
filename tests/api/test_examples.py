"""The manual's walk-throughs run the examples. These tests cover how they are handed out."""

import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_an_example_never_overwrites_a_folder_in_use(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cli("example", "help_centre", "--output", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_wheel_holds_every_file_of_the_examples(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = (ROOT / "src/witnesslab/examples").rglob("*.*")
    shipped = {f.relative_to(ROOT / "src").as_posix() for f in files if f.suffix != ".pyc"}
    assert "witnesslab/examples/help_centre/pages/plans.html" in shipped
    assert shipped <= set(zipfile.ZipFile(wheel).namelist())
