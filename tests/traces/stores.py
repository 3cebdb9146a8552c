"""Small stores written from plain dicts, for the tests of grouping and studies."""

import json
import random

from witnesslab.api.trace_import import import_traces
from witnesslab.traces.sessions import ID_KINDS


def prose(seed, words=60):
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(10**6)}" for _ in range(words))


def session(name, text=None, **fields):
    """A session that shares nothing with others, unless `text` or `fields` say so."""
    steps = [{"role": "assistant", "text": prose(name) if text is None else text}]
    return {"id": name, "steps": steps, "not_applicable": ID_KINDS, **fields}


def make_store(folder, sessions, name="store", **options):
    path = folder / f"{name}.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in sessions))
    import_traces(path, folder / name, **options)
    return folder / name
