"""A throwaway etcd and kube-apiserver on loopback, for the end-to-end tests and the sandbox."""

from __future__ import annotations

import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from api_client import ApiClient, RequestFailed

T = TypeVar("T")

KUBERNETES_VERSION = "1.34"
INSTALL_PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "troupe",
                      f"kubernetes-{KUBERNETES_VERSION}")
INSTALL_ARGUMENTS = ["create", "--yes", "--quiet", "--prefix", str(INSTALL_PREFIX), "--override-channels",
                     "--channel", "conda-forge", f"kubernetes-server={KUBERNETES_VERSION}",
                     f"kubernetes-client={KUBERNETES_VERSION}", "kubernetes-helm"]

DEVICES = "resource.k8s.io/v1"

# Each user gets a token. The API server's built-in roles know the second by name.
ADMIN, SCHEDULER, NOBODY = "admin", "system:kube-scheduler", "nobody"


class MissingProgram(Exception):
    """Says how to get it."""


def locate(program: str) -> str:
    """Looks in KUBEBUILDER_ASSETS, then PATH, and installs Kubernetes from conda-forge if it must."""
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH"), str(INSTALL_PREFIX / "bin")]
    search_path = os.pathsep.join(filter(None, folders))
    if path := shutil.which(program, path=search_path):
        return path
    if program == "etcd":
        raise MissingProgram("etcd is missing: install Debian's etcd-server")
    if installer := shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda"):
        print(f"Installing Kubernetes {KUBERNETES_VERSION} into {INSTALL_PREFIX}", file=sys.stderr, flush=True)
        subprocess.run([installer, *INSTALL_ARGUMENTS], stdout=sys.stderr, check=False)
    if path := shutil.which(program, path=search_path):
        return path
    raise MissingProgram(f"{program} for Kubernetes {KUBERNETES_VERSION} is missing: put it in PATH or "
                         "KUBEBUILDER_ASSETS, or install micromamba, mamba or conda, which then gets it from "
                         "conda-forge")


def unused_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def wait_until(description: str, probe: Callable[[], T | None], seconds: float = 90) -> T:
    """Returns the probe's first true result. The deadline only keeps a failure from hanging."""
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        if result := probe():
            return result
        time.sleep(0.05)
    raise TimeoutError(f"gave up waiting until {description}")


def node_object(name: str, cpu: str, memory: str = "16Gi", labels: dict[str, str] | None = None,
                extra: dict[str, str] | None = None) -> dict[str, Any]:
    """A node with no kubelet behind it."""
    capacity = {"cpu": cpu, "memory": memory, "pods": "110", **(extra or {})}
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
            "status": {"capacity": capacity, "conditions": [{"type": "Ready", "status": "True"}]}}


def gpu_class(name: str) -> dict[str, Any]:
    """A DeviceClass of the devices of `gpu_slice`, which also serves the extended resource example.com/gpu."""
    return {"apiVersion": DEVICES, "kind": "DeviceClass", "metadata": {"name": name},
            "spec": {"selectors": [{"cel": {"expression": "device.driver == 'gpu.example.com'"}}],
                     "extendedResourceName": "example.com/gpu"}}


def gpu_slice(node: str, count: int) -> dict[str, Any]:
    """GPUs with no driver behind them, which pods can share."""
    gpu = {"attributes": {"productName": {"string": "Fake"}}, "capacity": {"memory": {"value": "80Gi"}},
           "allowMultipleAllocations": True}
    return {"apiVersion": DEVICES, "kind": "ResourceSlice", "metadata": {"name": node},
            "spec": {"driver": "gpu.example.com", "nodeName": node, "pool": {"name": node, "resourceSliceCount": 1},
                     "devices": [{"name": f"gpu-{index}", **gpu} for index in range(count)]}}


def gpu_template(name: str, device_class: str, **devices: Any) -> dict[str, Any]:
    """A ResourceClaimTemplate for one device."""
    requests = [{"name": "gpu", "exactly": {"deviceClassName": device_class}}]
    return {"apiVersion": DEVICES, "kind": "ResourceClaimTemplate", "metadata": {"name": name},
            "spec": {"spec": {"devices": {"requests": requests, **devices}}}}


class ControlPlane:
    """Use it in a `with` block: leaving that ends every process that it launched and removes its folder."""

    def __init__(self, parent: Path | None = None, saved: Path | None = None) -> None:
        """Its folder is made in `parent`, and it starts with the objects that `save` left in `saved`."""
        self._etcd, self._api_server = locate("etcd"), locate("kube-apiserver")
        self.folder = Path(tempfile.mkdtemp(prefix="troupe-", dir=parent))
        if saved:
            shutil.copytree(saved, self.folder / "etcd")
        self._api_port, self._etcd_port, self._peer_port = unused_ports(3)
        self._tokens = {user: secrets.token_hex(16) for user in (ADMIN, SCHEDULER, NOBODY)}
        self._launched: list[subprocess.Popen[bytes]] = []
        self._api_process: subprocess.Popen[bytes] | None = None
        self.ca = self.folder / "pki" / "apiserver.crt"
        self.url = f"https://127.0.0.1:{self._api_port}"
        # The API server reaches pods only through whatever listens here, such as a PodNetwork.
        self.pod_tunnel = self.folder / "pods.sock"

    def __enter__(self) -> ControlPlane:
        try:
            self._start_etcd()
            self._write_credentials()
            self.start_api_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._end_all()
        shutil.rmtree(self.folder)

    def save(self, target: Path) -> None:
        """Stops it, and moves its objects to that new folder."""
        self._end_all()
        shutil.move(self.folder / "etcd", target)

    def launch(self, command: list[str], log: Path) -> subprocess.Popen[bytes]:
        """In a session of its own, so that Ctrl-C reaches only the script, which then cleans up in order."""
        with log.open("ab") as output:
            self._launched.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output,
                                                   stderr=subprocess.STDOUT, start_new_session=True))
        return self._launched[-1]

    def start_api_server(self) -> None:
        key, log = self.folder / "signing.key", self.folder / "kube-apiserver.log"
        egress = self.folder / "egress.json"
        tunnel = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(self.pod_tunnel)}}}
        egress.write_text(json.dumps({"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
                                      "egressSelections": [{"name": "cluster", "connection": tunnel}]}))
        flags = {"etcd-servers": f"http://127.0.0.1:{self._etcd_port}", "secure-port": self._api_port,
                 "bind-address": "127.0.0.1", "advertise-address": "127.0.0.1", "cert-dir": self.ca.parent,
                 "token-auth-file": self.folder / "users.csv", "client-ca-file": self.folder / "client.crt",
                 "authorization-mode": "RBAC", "service-account-issuer": "troupe-sandbox",
                 "service-account-key-file": key, "service-account-signing-key-file": key,
                 "service-cluster-ip-range": "10.96.0.0/16", "endpoint-reconciler-type": "none",
                 "egress-selector-config-file": egress,
                 "feature-gates": "DRAConsumableCapacity=true,DRAExtendedResource=true",
                 # No controller manager runs to make service accounts or to lift the not-ready taint.
                 "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"}
        command = ["env", "NO_PROXY=*", self._api_server, *(f"--{k}={v}" for k, v in flags.items())]
        process = self._api_process = self.launch(command, log)

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"kube-apiserver exited:\n{log.read_text()[-2000:]}")
            try:
                return bool(self.call("GET", "/readyz") and self.call("GET", "/api/v1/namespaces/default"))
            except (OSError, http.client.HTTPException, RequestFailed):
                return False

        wait_until("kube-apiserver is ready", answers, seconds=240)

    def start_controllers(self, *names: str) -> subprocess.Popen[bytes]:
        """A kube-controller-manager that runs only these."""
        return self.launch([locate("kube-controller-manager"), "--kubeconfig", str(self.kubeconfig()),
                            f"--controllers={','.join(names)}", "--leader-elect=false", "--secure-port=0"],
                           self.folder / "kube-controller-manager.log")

    def kill_api_server(self) -> None:
        if self._api_process:
            self._api_process.kill()
            self._api_process.wait()

    def kubeconfig(self, user: str = ADMIN, credentials: dict[str, Any] | None = None) -> Path:
        """Writes one, with the user's token unless other credentials are given."""
        path = self.folder / f"{user.replace(':', '-')}.kubeconfig"
        cluster = {"server": self.url, "certificate-authority": str(self.ca)}
        path.write_text(json.dumps({
            "kind": "Config", "apiVersion": "v1", "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": user, "user": credentials or {"token": self.token(user)}}]}))
        return path

    def kubectl(self, *arguments: str, given: str | None = None) -> str:
        command = [locate("kubectl"), "--kubeconfig", str(self.kubeconfig()),
                   "--cache-dir", str(self.folder / "kubectl"), *arguments]
        return subprocess.run(command, input=given, check=True, stdout=subprocess.PIPE, text=True).stdout

    def token(self, user: str) -> str:
        return self._tokens[user]

    @cached_property
    def api(self) -> ApiClient:
        """As the admin."""
        return ApiClient(self.url, ssl.create_default_context(cafile=self.ca), self.token(ADMIN))

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return self.api.call(method, path, body)

    def _end_all(self) -> None:
        for process in reversed(self._launched):
            process.kill()
            process.wait()

    def _start_etcd(self) -> None:
        clients, peers = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        self.launch([self._etcd, "--name", "sandbox", "--data-dir", str(self.folder / "etcd"),
                     "--listen-client-urls", clients, "--advertise-client-urls", clients, "--listen-peer-urls", peers,
                     "--initial-advertise-peer-urls", peers, "--initial-cluster", f"sandbox={peers}"],
                    self.folder / "etcd.log")

    def _write_credentials(self) -> None:
        rows = [f"{token},{user},{user}" + (",system:masters" if user == ADMIN else "")
                for user, token in self._tokens.items()]
        (self.folder / "users.csv").write_text("\n".join(rows) + "\n")
        # client.crt is its own authority, and makes its holder an admin.
        for arguments in (["genpkey", "-algorithm", "RSA", "-out", "signing.key"],
                          ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/O=system:masters/CN=client",
                           "-keyout", "client.key", "-out", "client.crt"]):
            subprocess.run(["openssl", *arguments], cwd=self.folder, check=True, capture_output=True)
