"""Changes to the installed modules, as a later release would make them, and a forger's tools."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from witnesslab.honesty import module as modules
from witnesslab.records.documents import pretty_json


def change_modules(monkeypatch, change, only=None):
    """`change(module)` gives the fields to replace, in each module or in the one named."""
    load, changed = modules.load_plugin, {}

    def load_changed(kind, name):
        if name not in changed:
            module = load(kind, name)
            changed[name] = replace(module, **change(module)) if only in (None, name) else module
        return changed[name]

    monkeypatch.setattr(modules, "load_plugin", load_changed)


def raised(module):
    return {"version": module.version + 1}


def reseal(path, edit):
    """Edit a sealed document in place, and give it the digest that hides that."""
    document = json.loads(Path(path).read_text())
    edit(document)
    document["digest"] = ""
    document["digest"] = hashlib.sha256(pretty_json(document)).hexdigest()
    Path(path).write_bytes(pretty_json(document))
