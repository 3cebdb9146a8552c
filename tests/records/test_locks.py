from concurrent.futures import ThreadPoolExecutor

import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.locks import locked


def test_a_lock_nests_and_keeps_others_out_until_its_outermost_end(tmp_path):
    def enter():
        with locked(tmp_path, wait=False, nests=True):
            return "entered"

    with ThreadPoolExecutor(1) as other:
        with locked(tmp_path, wait=True, nests=True):
            assert enter() == "entered"
            with pytest.raises(InputError, match="another command is writing"):
                other.submit(enter).result()
        assert other.submit(enter).result() == "entered"
