import pkgutil

import witnesslab
from witnesslab.api.results import VIEWS
from witnesslab.records.printable import Printable


def test_a_result_prints_as_its_command_does(cli, tmp_path):
    selection = witnesslab.Selection(modules=["bounded"], families=2)
    result = witnesslab.evaluate(tmp_path / "run", simulation="imperfect", selection=selection)
    assert "False claims" in str(result.profile)
    assert cli("score", tmp_path / "run").out.startswith(str(result.profile))
    assert repr(result.profile).startswith("Profile(")


def test_every_result_with_a_view_prints_itself():
    kinds = [pkgutil.resolve_name(f"witnesslab.{name}") for name in VIEWS]
    assert [kind for kind in kinds if not issubclass(kind, Printable)] == []
