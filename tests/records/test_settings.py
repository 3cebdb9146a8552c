from typing import Annotated, Literal

import msgspec
import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.settings import read_settings, settings_as


class Rule(msgspec.Struct):
    ties: Literal["share", "miss"] | None = None


class Settings(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern=r"\S")]
    rules: list[Rule] = []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "a", "name": "b"}', "'name' is given twice"),
        ('{"name": "a",\n"rules": [],\n}', "line [23].*comma|comma.*line [23]"),
        ('{"name": NaN}', "no NaN"),
        ('```toml\nname = "a"\n```', "Markdown fence"),
        ('name =\u00a0"a"', "no-break space"),
        ("name = \u201ca\u201d", "curly quotation marks"),
        ('name = " "', "text that is not blank - at `name`"),
        ('name = "a"\nrules = [{ ties = "MISS" }]', "Choose from: miss, share"),
    ],
)
def test_a_slip_is_refused_with_its_cause(tmp_path, text, cause):
    path = tmp_path / "settings"
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        settings_as(read_settings(path), Settings, path)


def test_a_faulty_line_is_never_quoted(tmp_path):
    (tmp_path / "lab.toml").write_text("api_key = sk-planted")
    with pytest.raises(InputError, match="line 1") as refusal:
        read_settings(tmp_path / "lab.toml")
    assert "planted" not in str(refusal.value)
