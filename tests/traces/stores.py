"""Writes traces, imports them and reads them back."""

import json
import random

from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.sessions import ID_KINDS
from witnesslab.traces.store import open_store


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def imported(folder, *files, **options):
    """The import's account, and the store."""
    done = import_traces(files, folder / "store", **options)
    return done, open_store(folder / "store")


def sessions_in(folder, *files, **options):
    return list(imported(folder, *files, **options)[1].traces.sessions())


def store_of(folder, records, **options):
    return imported(folder, write_lines(folder / "traces.jsonl", records), **options)[1]


def chat(name, *texts, **fields):
    """A native session in which the user and the assistant take turns."""
    texts = texts or (f"question {name}", f"answer {name}")
    steps = [{"role": ("user", "assistant")[n % 2], "text": text} for n, text in enumerate(texts)]
    return {"id": name, "steps": steps, **fields}


def said(session):
    return [(step.role, step.text) for step in session.steps]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def prose(seed, words=60):
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(10**6)}" for _ in range(words))


def session(name, text=None, **fields):
    """A session that shares nothing with others, unless `text` or `fields` say so."""
    steps = [{"role": "assistant", "text": prose(name) if text is None else text}]
    return {"id": name, "steps": steps, "not_applicable": ID_KINDS, **fields}


def make_store(folder, sessions, name="store", **options):
    import_traces(write_lines(folder / f"{name}.jsonl", sessions), folder / name, **options)
    return folder / name
