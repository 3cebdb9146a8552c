"""The manual's examples. They ship in the package, so that a plain install has them."""

import shutil
from pathlib import Path
from typing import Literal, get_args

from witnesslab.records.errors import InputError
from witnesslab.records.files import require_empty_folder

Example = Literal["help_centre", "returns_desk"]

_SHIPPED = Path(__file__).parents[1] / "examples"


def write_example(name: Example, output: Path | str | None = None) -> Path:
    """Copy an example into a new folder, which by default has the example's name."""
    if name not in (known := get_args(Example)):
        raise InputError(f'There is no example "{name}". Choose from: {", ".join(known)}.')
    folder = Path(output or name)
    require_empty_folder(folder)
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(_SHIPPED / name, folder, ignore=caches, dirs_exist_ok=True)
    return folder
