"""Starting the fast mock server in ../shared/tools, for fault tests and benchmarks."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def shared_mock(shared, *flags):
    """Yields the server's base URL."""
    command = [sys.executable, str(shared / "tools/mock-server"), "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
