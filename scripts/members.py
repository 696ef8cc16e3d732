"""Registers local control planes as the members of another, for the sandbox, the tests and the benchmark."""

from __future__ import annotations

import base64
import subprocess
from pathlib import Path
from typing import Any

from control_plane import ADMIN, ControlPlane

SYSTEM = "kube-federation-system"
CORE = f"/apis/core.kubefed.io/v1beta1/namespaces/{SYSTEM}"


def install(host: ControlPlane, troupe: Path | str) -> None:
    """The CRDs, and then the type configs."""
    for objects in ("kubefed", "kubefed-types"):
        printed = subprocess.run([troupe, "crds", objects], check=True, stdout=subprocess.PIPE, text=True).stdout
        host.kubectl("apply", "-f", "-", given=printed)
        host.kubectl("wait", "--for=condition=Established", "crd", "--all")


def secret_of(name: str, token: str) -> dict[str, Any]:
    return {"metadata": {"name": name}, "data": {"token": base64.b64encode(token.encode()).decode()}}


def register(host: ControlPlane, name: str, member: ControlPlane) -> None:
    host.call("POST", f"/api/v1/namespaces/{SYSTEM}/secrets", secret_of(name, member.token(ADMIN)))
    host.call("POST", f"{CORE}/kubefedclusters", {
        "apiVersion": "core.kubefed.io/v1beta1", "kind": "KubeFedCluster", "metadata": {"name": name},
        "spec": {"apiEndpoint": member.url, "caBundle": base64.b64encode(member.ca.read_bytes()).decode(),
                 "secretRef": {"name": name}}})
