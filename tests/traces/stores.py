"""Writes traces, imports them and reads them back."""

import json

from witnesslab.api.trace_import import import_traces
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
