"""`register.py FOLDER` commits the protocol to the folder's split, and freezes both."""

import os
import shutil
import sys
from pathlib import Path

from witnesslab.api.protocol import freeze_protocol
from witnesslab.traces import freeze_study, open_study

HERE = Path(__file__).parent


def main(folder):
    draft = (HERE / "protocol.toml").read_text()
    draft = draft.replace("SPLIT", open_study(folder / "study").split.assignment_digest)
    draft = draft.replace("PLAYBOOK", Path(os.path.relpath(HERE / "playbook.md")).as_posix())
    (folder / "protocol.toml").write_text(draft)
    (folder / "allowed_signers").write_text("# An example: it names no reviewer.\n")
    shutil.copy(HERE / "tests" / "test_desk.py", folder / "validation.txt")
    freeze_protocol(folder / "protocol.toml")
    freeze_study(folder / "study", protocol=folder / "protocol.toml", bind=[folder / "tasks.csv"])
    print(f"Froze {folder / 'protocol.toml'} and {folder / 'study'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
