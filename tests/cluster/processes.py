"""A Dask scheduler and workers on 127.0.0.1, as the processes that a user would start."""

import os
import socket
import subprocess
import sys
import time
from itertools import count

from distributed import Client

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Covers a folder with an empty one, for this process alone.
HIDING = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


class Processes:
    """They run in `home`, and can't see what is in `hidden`."""

    def __init__(self, home, hidden, port):
        assert [name for _, name in socket.if_nameindex() if is_up(name)] == ["lo"]
        self.home, self.hidden, self.address = home, hidden, f"tcp://127.0.0.1:{port}"
        self.workers, self.numbers = {}, count(1)
        self.scheduler = self._start("dask_scheduler", "--port", str(port))
        self.client = Client(self.address, timeout=120, set_as_default=False)

    def keep_workers(self, wanted):
        for pid in list(self.workers)[wanted:]:
            self.kill_worker(pid)
        while len(self.workers) < wanted:
            number = str(next(self.numbers))
            # Nothing about a worker's machine may show in the output.
            unlike = {"PYTHONHASHSEED": number, "POLARS_MAX_THREADS": number, "TZ": f"X-{number}"}
            arguments = [self.address, "--no-nanny", "--nthreads", "2"]
            worker = self._start("dask_worker", *arguments, **unlike)
            self.workers[worker.pid] = worker
        until(lambda: len(self.client.nthreads()) == wanted)

    def kill_worker(self, pid):
        self.workers[pid].kill()
        self.workers.pop(pid).wait()

    def close(self):
        self.client.close()
        for process in [*self.workers.values(), self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, program, *arguments, **environment):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *ON_LOOPBACK]
        with (self.home / "log").open("a") as log:
            return subprocess.Popen(
                [*HIDING, self.hidden, *command],
                cwd=self.home,
                env=os.environ | environment | {"DASK_TEMPORARY_DIRECTORY": str(self.home)},
                stdout=log,
                stderr=log,
            )


def is_up(interface):
    """Some kernels put tunnel devices, which are down, in every namespace."""
    return bool(subprocess.check_output(["ip", "link", "show", interface, "up"]))
