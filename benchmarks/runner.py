"""`packet run` plus `score` against the mock server: beside the peers, at scale, and with latency.

    uv venv PEERS && uv pip install -p PEERS inspect-ai openai "lm-eval[api]"
    unshare -rn sh -c "ip link set lo up && python -m benchmarks.runner --peers PEERS"

The namespace keeps the peers from calling out. Every tool sends the same prompts. The peers send no
schema and only match a string in each reply, while `score` checks each witness.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.servers.shared_mock import shared_mock
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.models.config import model_config

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[1] / "shared"
WITNESSLAB = Path(sys.executable).with_name("witnesslab")
CONCURRENCY = 64
CASES_PER_FAMILY = 6
QUIET = dict.fromkeys(
    ["HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK", "TQDM_DISABLE"], "1"
)
PEERS = {
    "lm-eval, keeping no replies": ["lm_eval_run.py"],
    "Inspect AI, keeping no replies": ["inspect_run.py", "--keep-no-replies"],
    "Inspect AI": ["inspect_run.py"],
}


@dataclass
class Used:
    cpu: float
    wall: float
    megabytes: float

    def __add__(self, later: "Used") -> "Used":
        peak = max(self.megabytes, later.megabytes)
        return Used(self.cpu + later.cpu, self.wall + later.wall, peak)

    def __str__(self) -> str:
        return f"{self.cpu:7.2f} CPU s {self.wall:7.2f} s {self.megabytes:5.0f} MB"


def measure(*command: object, environment: dict[str, str] | None = None) -> Used:
    """CPU time with child processes, and the peak of their summed resident memory."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=output,
            env=os.environ | (environment or {}),
        )
        with ThreadPoolExecutor(1) as waiter:
            ending = waiter.submit(lambda: (os.wait4(process.pid, 0), time.perf_counter()))
            while not wait([ending], 0.1).done:
                peak = max(peak, _resident(process))
        (_, status, used), ended = ending.result()
        output.seek(0)
        assert status == 0, output.read()[-3000:]
    return Used(used.ru_utime + used.ru_stime, ended - began, peak / 1e6)


def _resident(process: psutil.Process) -> int:
    try:
        return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def prepared(folder: Path, url: str, requests: int) -> tuple[Path, int]:
    """A level 3 packet with at least this many requests. The mock's reply ends each case."""
    config = model_config("openai/mock", base_url=url)
    families = math.ceil(requests / CASES_PER_FAMILY)
    selection = Selection(modules=["bounded"], difficulty=3, families=families, root_seed="ab" * 32)
    return folder, prepare_packet(folder, config, selection=selection).cases


def ours(packet: Path, size: int) -> Used:
    run = measure(WITNESSLAB, "packet", "run", packet, "--concurrency", CONCURRENCY)
    score = measure(WITNESSLAB, "score", packet)
    assert json.loads((packet / "profile.json").read_text())["delivery"]["delivered"] == size
    print(
        f"{size:,} requests\n  packet run {run}\n  score      {score}\n  together   {run + score}"
    )
    return run + score


def beside_peers(scratch: Path, peers: Path | None, requests: int) -> Used:
    with shared_mock(SHARED) as url:
        packet, size = prepared(scratch / f"peers-{requests}", url, requests)
        used = ours(packet, size)
        for name, (script, *flags) in PEERS.items() if peers else ():
            theirs = measure(
                peers / "bin/python",
                HERE / "peers" / script,
                packet / "public/requests-1.jsonl",
                url,
                CONCURRENCY,
                scratch / "logs",
                *flags,
                environment=QUIET | {"HF_HOME": str(scratch), "XDG_DATA_HOME": str(scratch)},
            )
            print(f"  peer       {theirs}  {theirs.cpu / used.cpu:5.1f} times our CPU: {name}")
    return used


def at_scale(scratch: Path, requests: int, small: Used) -> None:
    with shared_mock(SHARED) as url:
        large = ours(*prepared(scratch / "scale", url, 10 * requests))
    print(f"  ten times the requests took {large.cpu / small.cpu:.1f} times the CPU")


def with_latency(scratch: Path, requests: int, latency: float = 0.2, places: int = 256) -> None:
    with shared_mock(SHARED, "--latency", latency) as url:
        packet, size = prepared(scratch / "latency", url, requests)
        whole = measure(WITNESSLAB, "packet", "run", packet, "--concurrency", places).wall
    # The journal's last write, and the binding that is written just before the first call.
    calling = (packet / "responses.jsonl").stat().st_mtime - (packet / "run.json").stat().st_mtime
    ideal = size * latency / places
    print(f"{size:,} requests, {latency} s latency, {places} at once: ideally {ideal:.2f} s")
    print(f"  first call to last reply {calling:6.2f} s, {ideal / calling:.1%} of the ideal rate")
    print(f"  whole command            {whole:6.2f} s, {ideal / whole:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="an environment with Inspect AI and lm-eval")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--skip", nargs="*", default=[], choices=["scale", "latency"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        # Every tool gets cached bytecode, as it has after `pip install`.
        os.environ |= {"PYTHONPYCACHEPREFIX": f"{name}/bytecode", "PYTHONDONTWRITEBYTECODE": ""}
        with redirect_stdout(None):
            beside_peers(Path(name), arguments.peers, 6)
        small = beside_peers(Path(name), arguments.peers, arguments.requests)
        if "scale" not in arguments.skip:
            at_scale(Path(name), arguments.requests, small)
        if "latency" not in arguments.skip:
            with_latency(Path(name), arguments.requests)
        quickest = min(_seconds(WITNESSLAB, "--help") for _ in range(10))
    print(f"--help: {quickest:.3f} s, the best of 10")


def _seconds(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
