"""Starts the schedulers, and reads what they use."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

from control_plane import locate, unused_ports
from loads import NAME

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def progress(text: str) -> None:
    """On a terminal each line replaces the last."""
    print(*(["\r\033[K" + text] if sys.stderr.isatty() else [text, "\n"] if text else []), sep="", end="",
          file=sys.stderr, flush=True)


def write_config(path: Path, profile: dict[str, object] | None = None, **fields: object) -> str:
    """It serves the benchmarks' pods alone, with no rate limit to speak of."""
    path.write_text(json.dumps({
        "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
        "leaderElection": {"leaderElect": False}, "profiles": [{"schedulerName": NAME, **(profile or {})}], **fields}))
    return str(path)


class Process:
    """Use it in a `with` block, which kills it."""

    def __init__(self, command: list[str], address: str = "") -> None:
        self._address = address
        self._log = tempfile.TemporaryFile()
        self.handle = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log)

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *_: object) -> None:
        self.handle.kill()
        self.handle.wait()
        self._log.close()

    def log(self) -> str:
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def check(self) -> None:
        if self.handle.poll() is not None:
            raise SystemExit(f"the scheduler ended with status {self.handle.returncode}:\n{self.log()[-2000:]}")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.handle.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def mebibytes(self, figure: str = "VmHWM") -> float:
        """Resident: by default the peak, and with VmRSS the present amount."""
        return int(Path(f"/proc/{self.handle.pid}/status").read_text().split(f"{figure}:")[1].split()[0]) / 1024

    def get(self, path: str) -> str:
        """Empty unless troupe answers with a success."""
        self.check()
        with suppress(OSError), DIRECT.open(f"http://{self._address}{path}", timeout=10) as response:
            return str(response.read().decode())
        return ""

    def metric(self, *parts: str) -> float:
        """The sum of the series that hold all these texts."""
        return sum(float(line.split()[-1]) for line in self.get("/metrics").splitlines()
                   if line[0] != "#" and all(part in line for part in parts))


def unlimited(folder: Path, kubeconfig: Path, **fields: object) -> str:
    client = {"kubeconfig": str(kubeconfig), "qps": 100_000, "burst": 100_000}
    return write_config(folder / "scheduler.json", None, clientConnection=client, **fields)


def start_troupe(binary: str, *arguments: str) -> Process:
    address = f"127.0.0.1:{unused_ports(1)[0]}"
    return Process([binary, *arguments, "--listen", address], address)


def start_kube_scheduler(config: str) -> Process:
    return Process([locate("kube-scheduler"), "--config", config, "--secure-port=0"])
