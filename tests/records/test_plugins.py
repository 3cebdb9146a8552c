import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_named, require_extra


def test_plugin_loads_from_one_file_and_its_errors_are_named(tmp_path):
    (tmp_path / "mine.py").write_text("ANSWER = 42")
    assert load_named("ranker", f"{tmp_path / 'mine.py'}:ANSWER") == 42
    with pytest.raises(InputError, match="KeyError: 'OTHER'"):
        load_named("ranker", f"{tmp_path / 'mine.py'}:OTHER")


def test_missing_extra_gives_its_install_command():
    with pytest.raises(InputError, match=r"pip install .*\[dask\]"):
        require_extra("dask", "a_package_that_is_not_installed")
