"""What the end-to-end tests share. Each test has a namespace of its own, and leaves no nodes or pods."""

import itertools
import json
import subprocess
import unittest
import urllib.error
import urllib.request
from contextlib import suppress

from api_client import RequestFailed
from control_plane import ADMIN, node_object, unused_ports, wait_until

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
VOLCANO = "scheduling.volcano.sh/v1beta1"
QUOTA = "quota.scheduling.koordinator.sh/"
NUMBERS = itertools.count()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def pod_object(name, cpu=1, limits=None, labels=None, annotations=None, **spec):
    resources = {"requests": {"cpu": str(cpu)}, "limits": limits}
    return {"metadata": {"name": name, "labels": labels, "annotations": annotations},
            "spec": {"containers": [{"name": "main", "image": "app:1", "resources": resources}], **spec}}


class Troupe:
    """One troupe that listens."""

    def __init__(self, plane, command):
        self.address = f"127.0.0.1:{unused_ports(1)[0]}"
        self._log = plane.folder / f"troupe-{next(NUMBERS)}.log"
        self.process = plane.launch([*command, "--listen", self.address], self._log)

    def log(self):
        return self._log.read_text()

    def get(self, path):
        """The body, or None unless the answer is a success."""
        with suppress(OSError), DIRECT.open(f"http://{self.address}{path}", timeout=10) as response:
            return response.read().decode()
        return None

    def send(self, method, path, body=None, **headers):
        """The status and the body."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self.address}{path}", data, headers, method=method)
        try:
            with DIRECT.open(request, timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def ready(self):
        wait_until("troupe is ready", lambda: self.get("/readyz"))
        return self

    def status(self):
        return json.loads(self.get("/api/v1/status") or "{}")

    def explain(self, *arguments):
        command = [Case.binary, "explain", "--server", self.address, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def logged(self, text):
        wait_until(f"troupe logs {text!r}", lambda: text in self.log())

    def kill(self):
        self.process.kill()
        self.process.wait()


class Case(unittest.TestCase):
    binary = plane = None

    def setUp(self):
        self.namespace = f"test-{next(NUMBERS)}"
        self.pods = f"/api/v1/namespaces/{self.namespace}/pods"
        self.call, self.kubectl = self.plane.call, self.plane.kubectl
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        for collection in (self.pods, "/api/v1/nodes"):
            self.addCleanup(self.call, "DELETE", f"{collection}?gracePeriodSeconds=0")

    def write_config(self, **fields):
        path = self.plane.folder / f"config-{next(NUMBERS)}.json"
        header = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
        path.write_text(json.dumps(header | {"leaderElection": {"leaderElect": False}} | fields))
        return str(path)

    def start(self, *flags, user=ADMIN, credentials=None, **config):
        kubeconfig = str(self.plane.kubeconfig(user, credentials))
        troupe = Troupe(self.plane, [self.binary, "run", "--kubeconfig", kubeconfig,
                                     "--config", self.write_config(**config), *flags])
        self.addCleanup(troupe.kill)
        return troupe

    def start_worker(self, *flags):
        troupe = Troupe(self.plane, [self.binary, "worker", "--kubeconfig", str(self.plane.kubeconfig(ADMIN)), *flags])
        self.addCleanup(troupe.kill)
        return troupe

    def start_controller(self, name):
        manager = self.plane.start_controllers(name)
        self.addCleanup(manager.wait)
        self.addCleanup(manager.kill)

    def serve(self, *flags):
        """`troupe simulate --serve`."""
        troupe = Troupe(self.plane, [self.binary, "simulate", "--serve", *flags])
        self.addCleanup(troupe.kill)
        return troupe

    def troupe(self, *arguments):
        """What a subcommand prints. It must succeed."""
        command = [self.binary, *arguments, "--kubeconfig", str(self.plane.kubeconfig(ADMIN))]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=90).stdout

    def install_crds(self, *sets):
        """troupe's own. They go, with their objects, when the test ends."""
        printed = subprocess.run([self.binary, "crds", *sets], check=True, stdout=subprocess.PIPE, text=True).stdout
        for line in self.kubectl("apply", "-f", "-", "-o", "name", given=printed).split():
            self.addCleanup(self.remove_crd, line.split("/")[1])
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def remove_crd(self, name):
        with suppress(RequestFailed):
            self.call("DELETE", f"{CRDS}/{name}")
        wait_until(f"{name} is gone", lambda: not self.exists(f"{CRDS}/{name}"))

    def exists(self, path):
        with suppress(RequestFailed):
            return bool(self.call("GET", path))
        return False

    def create(self, collection, name, **fields):
        """An object that goes when the test ends."""
        self.addCleanup(self.call, "DELETE", f"{collection}/{name}")
        return self.call("POST", collection, {"metadata": {"name": name}} | fields)

    def add_node(self, name, cpu=4, **labels):
        self.call("POST", "/api/v1/nodes", node_object(name, str(cpu), labels=labels))

    def add_pod(self, name, *arguments, **fields):
        self.call("POST", self.pods, pod_object(name, *arguments, **fields))

    def add_pods(self, pods):
        self.plane.api.send_all((("POST", self.pods, pod) for pod in pods), at_once=8)

    def add_custom(self, version, kind, name, spec):
        """In the test's namespace, unless it is a Queue. Returns what reads it."""
        path = f"/apis/{version}/{'' if kind == 'Queue' else f'namespaces/{self.namespace}/'}{kind.lower()}s"
        self.call("POST", path, {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
        return lambda: self.call("GET", f"{path}/{name}")

    def add_queue(self, name, **spec):
        """Returns what reads its status."""
        read = self.add_custom(VOLCANO, "Queue", name, spec)
        return lambda: read().get("status", {})

    def add_gang(self, name, size, queue="default", **pod_fields):
        """A PodGroup and its pods NAME-0 and on. Returns what reads its status."""
        read = self.add_custom(VOLCANO, "PodGroup", name, {"minMember": size, "queue": queue})
        for index in range(size):
            self.add_pod(f"{name}-{index}", annotations={"scheduling.k8s.io/group-name": name}, **pod_fields)
        return lambda: read().get("status", {})

    def add_quota(self, name, least, most):
        return self.add_custom("scheduling.sigs.k8s.io/v1alpha1", "ElasticQuota", name,
                               {"min": {"cpu": least}, "max": {"cpu": most}})

    def bound(self):
        return sum(1 for node in self.places().values() if node)

    def places(self):
        """Each pod's node, or None, by its name."""
        return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in self.plane.api.items(self.pods)}

    def add_priority_class(self, name, value):
        self.create("/apis/scheduling.k8s.io/v1/priorityclasses", name, value=value)

    def remove_pod(self, name):
        with suppress(RequestFailed):
            self.call("DELETE", f"{self.pods}/{name}?gracePeriodSeconds=0")

    def pod(self, name):
        return self.call("GET", f"{self.pods}/{name}")

    def node_of(self, name):
        return wait_until(f"{name} is bound", lambda: self.pod(name)["spec"].get("nodeName"))

    def condition(self, name, kind="PodScheduled"):
        return next((each for each in self.pod(name)["status"].get("conditions", []) if each["type"] == kind), {})

    def waits(self, name, text):
        """Returns the condition, once its message holds the text."""
        wait_until(f"{name} waits with {text!r}", lambda: text in self.condition(name).get("message", ""))
        return self.condition(name)

    def victim_condition(self, name):
        wait_until(f"{name} is terminating", lambda: self.pod(name)["metadata"].get("deletionTimestamp"))
        return self.condition(name, "DisruptionTarget")

    def event(self, reason):
        path = f"/apis/events.k8s.io/v1/namespaces/{self.namespace}/events?fieldSelector=reason%3D{reason}"
        return wait_until(f"there is a {reason} event", lambda: self.call("GET", path)["items"])[0]
