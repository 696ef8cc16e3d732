"""Where a live benchmark runs: on copies of a local control plane, or among the objects of a real cluster."""

from __future__ import annotations

import base64
import itertools
import json
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from api_client import ApiClient, Json, RequestFailed
from control_plane import ControlPlane, locate, wait_until
from loads import NAME, Load, manifest
from processes import progress

NAMESPACE = f"/api/v1/namespaces/{NAME}"
PODS = f"{NAMESPACE}/pods"


@dataclass
class Cluster:
    api: ApiClient
    kubeconfig: Path
    # For `troupe run`.
    flags: tuple[str, ...] = ()


def collection_of(each: Json) -> str:
    group = "/api/v1" if each["apiVersion"] == "v1" else f"/apis/{each['apiVersion']}"
    plural = each["kind"].lower() + ("es" if each["kind"].endswith("s") else "s")
    return f"{group}/namespaces/{NAME}/{plural}" if "namespace" in each["metadata"] else f"{group}/{plural}"


def create_all(api: ApiClient, objects: list[Json]) -> None:
    for kind, alike in itertools.groupby(objects, lambda each: str(each["kind"])):
        batch = list(alike)
        progress(f"creating {len(batch):,} of kind {kind}")
        api.send_all(("POST", collection_of(each), each) for each in batch)


class LocalClusters:
    """Loads one control plane, and gives each run a copy of it."""

    def __init__(self, folder: Path, troupe: str, load: Load, objects: list[Json]) -> None:
        self._folder, self._saved = folder, Path(tempfile.mkdtemp(dir=folder), "etcd")
        progress("starting a control plane")
        with ControlPlane(folder) as plane:
            if load.crds:
                crds = subprocess.check_output([troupe, "crds", *load.crds], text=True)
                plane.kubectl("apply", "-f", "-", given=crds)
                plane.kubectl("wait", "--for=condition=Established", "crd", "--all")
            create_all(plane.api, [manifest("v1", "Namespace", NAME), *objects])
            plane.save(self._saved)

    @contextmanager
    def fresh(self) -> Iterator[Cluster]:
        progress("starting a copy of the control plane")
        with ControlPlane(self._folder, self._saved) as plane:
            # Its cache of pods fills after it is ready, and that is nobody's time.
            plane.call("GET", f"{PODS}?resourceVersion=0&labelSelector=none")
            yield Cluster(plane.api, plane.kubeconfig())


class GivenCluster:
    """Creates the objects for each run, and then removes those with the benchmark's label."""

    def __init__(self, folder: Path, kubeconfig: Path, objects: list[Json]) -> None:
        flags = ("--controllers=pods", "--heartbeat=off")
        self._cluster = Cluster(self._connect(folder, kubeconfig), kubeconfig, flags)
        self._objects = objects

    @contextmanager
    def fresh(self) -> Iterator[Cluster]:
        api = self._cluster.api
        try:
            api.call("POST", "/api/v1/namespaces", manifest("v1", "Namespace", NAME))
        except RequestFailed as failure:
            raise SystemExit(f"cannot create the namespace {NAME}, so nothing was touched: {failure}") from failure
        try:
            # Pods need it, and a controller manager may be quicker.
            with suppress(RequestFailed):
                api.call("POST", f"{NAMESPACE}/serviceaccounts", manifest("v1", "ServiceAccount", "default"))
            create_all(api, self._objects)
            yield self._cluster
        finally:
            self._remove_own_objects()

    def _remove_own_objects(self) -> None:
        progress("removing the benchmark's objects")
        api = self._cluster.api
        for collection in (PODS, "/api/v1/nodes", "/apis/scheduling.k8s.io/v1/priorityclasses"):
            names = [each["metadata"]["name"] for each in api.items(collection, f"{NAME}=owned")]
            api.send_all(("DELETE", f"{collection}/{name}?gracePeriodSeconds=0", None) for name in names)
        api.call("DELETE", NAMESPACE)
        named = f"/api/v1/namespaces?fieldSelector=metadata.name%3D{NAME}"
        wait_until(f"the namespace {NAME} is gone", lambda: not api.call("GET", named)["items"], 900)

    @staticmethod
    def _connect(folder: Path, kubeconfig: Path) -> ApiClient:
        view = json.loads(subprocess.check_output([locate("kubectl"), "--kubeconfig", str(kubeconfig), "config", "view",
                                                   "--raw", "--minify", "--flatten", "-o", "json"]))
        cluster, user = view["clusters"][0]["cluster"], view["users"][0]["user"]
        authority = base64.b64decode(cluster.get("certificate-authority-data", "")).decode()
        tls = ssl.create_default_context(cadata=authority or None)
        if "client-certificate-data" in user:
            with tempfile.NamedTemporaryFile(dir=folder) as pair:
                pair.write(b"\n".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
                pair.flush()
                tls.load_cert_chain(pair.name)
        elif "token" not in user:
            raise SystemExit(f"{kubeconfig} must hold a token or a client certificate")
        return ApiClient(cluster["server"], tls, user.get("token", ""))
