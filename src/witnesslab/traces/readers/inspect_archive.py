"""Inspect's `.eval` archives. Each sample is unpacked as a log of one sample."""

import sys
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.readers.json_records import MAX_RECORD, RawRecord, parse, room_for

_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
)


def archived_samples(path: Path) -> Iterator[RawRecord]:
    if sys.version_info < (3, 14):
        import zipfile_zstd  # noqa: F401  (it teaches zipfile the compression of newer logs)
        from zstandard import ZstdError
    else:
        from compression.zstd import ZstdError
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = [member.file_size for member in archive.infolist()]
            if max(sizes, default=0) > MAX_RECORD or sum(sizes) > room_for(path):
                raise InputError.at(path, None, "unpacks to more than the limit for its size.")
            yield from _samples(archive)
    except (*_DAMAGED, ZstdError) as error:
        raise InputError.at(path, None, f"is not a whole Inspect log ({error}).") from None


def _samples(archive: zipfile.ZipFile) -> Iterator[RawRecord]:
    """The journal only repeats summaries. Of a sample logged twice, zipfile reads the last."""
    names = sorted(set(archive.namelist()))
    header = _value(archive, "header.json" if "header.json" in names else "_journal/start.json")
    spec = msgspec.json.encode(header["eval"]).decode()
    by_folder = defaultdict(list)
    for name in names:
        by_folder[name.rpartition("/")[0]].append(name)
    chunked = {name.rpartition("/")[0] for name in names if name.endswith("/sample.json")}
    for name in names:
        folder = name.rpartition("/")[0]
        if name == f"{folder}/sample.json":
            sample = msgspec.json.encode(_joined(archive, folder, by_folder)).decode()
        elif name.startswith("samples/") and name.endswith(".json"):
            if not chunked.isdisjoint([folder, folder.rpartition("/")[0]]):
                continue
            sample = archive.read(name).decode()
        else:
            continue
        yield name, f'{{"eval": {spec}, "samples": [{sample}]}}'


def _joined(archive: zipfile.ZipFile, folder: str, by_folder: dict[str, list[str]]) -> Any:
    """A large sample is a folder of chunks, each named for the index of its first item."""

    def sequence(kind: str) -> list[Any]:
        chunks = {PurePosixPath(name).stem: name for name in by_folder.get(f"{folder}/{kind}", ())}
        starts = sorted(filter(str.isdecimal, chunks), key=int)
        return [item for start in starts for item in _value(archive, chunks[start])]

    sample, pool = _value(archive, f"{folder}/sample.json"), sequence("messages")
    metadata = f"{folder}/metadata.json"
    return sample | {
        "messages": [one for start, end in sample["message_refs"] for one in pool[start:end]],
        "events": sequence("events"),
        "attachments": {str(index): text for index, text in enumerate(sequence("attachments"))},
        "metadata": _value(archive, metadata) if metadata in by_folder[folder] else {},
    }


def _value(archive: zipfile.ZipFile, name: str) -> Any:
    return parse(archive.read(name).decode())
