"""Each guide of docs/ for moving from another system, there and back, with the chart.

kube-scheduler is the real one. The others are their objects and signs of life, shaped as their controllers write them.
"""

import json
import subprocess
from datetime import datetime, timezone

import chart
import members
from control_plane import SCHEDULER, ControlPlane, locate, node_object, wait_until
from harness import NUMBERS, QUOTA, VOLCANO, pod_object

GPU = "nvidia.com/gpu"


def now():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Moving(chart.Case):
    def first_day(self, *flags):
        """The first step of each guide. Returns the node, or None, of each pod that waits now."""
        command = [self.binary, "simulate", "-f", "-", "-o", "json", *flags]
        report = subprocess.run(command, input=self.troupe("snapshot"), check=True, capture_output=True, text=True)
        waiting = {name for name, node in self.places().items() if not node}
        return {pod["name"]: pod["node"] for pod in json.loads(report.stdout)["pods"] if pod["name"] in waiting}

    def start_rival(self, namespace, **labels):
        """Returns what stops it."""
        if not self.exists(f"/api/v1/namespaces/{namespace}"):
            self.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        pods = f"/api/v1/namespaces/{namespace}/pods"
        self.call("POST", pods, pod_object("scheduler", cpu=0, labels=labels, nodeName="n1"))
        return lambda: self.call("DELETE", f"{pods}/scheduler?gracePeriodSeconds=0")

    def assert_left_alone(self, *names):
        # Pods are taken in order, so once a later one has been looked at, these have had their turn.
        self.add_pod(later := f"later-{next(NUMBERS)}", schedulerName="troupe", nodeSelector={"pool": "none"})
        wait_until("a later pod is looked at", lambda: self.condition(later))
        self.remove_pod(later)
        self.assertEqual([self.condition(name) for name in names], [{} for _ in names])

    def add_volcano_job(self, name, workers):
        """Its PodGroup, as Volcano's Job controller makes it. Returns what reads that, and what makes the pods."""
        def add_pods():
            for index in range(workers):
                marks = {"volcano.sh/job-name": name, "volcano.sh/queue-name": "team", "volcano.sh/task-spec": "worker",
                         "volcano.sh/task-index": str(index)}
                self.add_pod(f"{name}-worker-{index}", limits={"cpu": "8", GPU: "4"}, schedulerName="volcano",
                             restartPolicy="Never", labels=marks | {"volcano.sh/job-namespace": self.namespace},
                             annotations=marks | {"scheduling.k8s.io/group-name": name, "volcano.sh/job-version": "0"})

        each = {"count/pods": 1, "pods": 1, "cpu": 1, "requests.cpu": 1, "limits.cpu": 8, GPU: 4, f"requests.{GPU}": 4}
        read = self.add_custom(VOLCANO, "PodGroup", name, {
            "minMember": workers, "minTaskMember": {"worker": workers}, "queue": "team",
            "minResources": {key: str(amount * workers) for key, amount in each.items()}})
        return lambda: read().get("status", {}).get("phase"), add_pods

    def test_from_volcano(self):
        self.install_crds("volcano")
        self.call("POST", "/api/v1/nodes", node_object("n1", "8", extra={GPU: "16"}))
        queue = self.add_queue("team", capability={GPU: "8"})
        stop_volcano = self.start_rival("volcano-system", app="volcano-scheduler")
        first, add_first_pods = self.add_volcano_job("first", 2)
        self.add_pod("lone", schedulerName="volcano")
        self.assertEqual(self.first_day(), {"lone": "n1"})

        self.install("--set", "extraArgs={--scheduler-name=volcano}")
        troupe = self.run_as_pod()
        troupe.logged("Volcano's scheduler runs as the pod")
        self.assert_left_alone("lone")
        self.assertEqual((first(), queue()), (None, {}))

        stop_volcano()
        self.assertEqual(self.node_of("lone"), "n1")
        # The Job controller makes a Job's pods only once its PodGroup is admitted.
        wait_until("the first is admitted", lambda: first() == "Inqueue")
        add_first_pods()
        wait_until("it runs", lambda: first() == "Running")
        second, add_second_pods = self.add_volcano_job("second", 2)
        wait_until("the second waits for the capability", lambda: second() == "Pending")
        for name, phase, next_step in (("first", first, add_second_pods), ("second", second, None)):
            wait_until(f"{name} runs", lambda: phase() == "Running")
            for index in range(2):
                self.call("PATCH", f"{self.pods}/{name}-worker-{index}/status", {"status": {"phase": "Succeeded"}})
            wait_until(f"{name} completes", lambda: phase() == "Completed")
            for index in range(2):
                self.remove_pod(f"{name}-worker-{index}")
            if next_step:
                wait_until("the second is admitted", lambda: second() == "Inqueue")
                next_step()

        self.start_rival("volcano-system", app="volcano-scheduler")
        self.add_pod("back", schedulerName="volcano")
        self.assert_left_alone("back")
        self.assertEqual((first(), second()), ("Completed", "Completed"))
        self.assertNotRegex(troupe.log(), "(?i)forbidden|cannot")

    def test_from_koordinator(self):
        def add_tenant(name):
            self.add_pod(name, labels={f"{QUOTA}name": "lab"}, schedulerName="koord-scheduler")

        self.install_crds("koordinator")
        self.add_node("n1")
        quota = self.add_quota("lab", 1, 1)
        stop_koordinator = self.start_rival("koordinator-system", **{"koord-app": "koord-scheduler"})
        lease = "/apis/coordination.k8s.io/v1/namespaces/koordinator-system/leases"
        self.call("POST", lease, {"metadata": {"name": "koord-scheduler"}, "spec": {
            "holderIdentity": "rival", "leaseDurationSeconds": 3600, "renewTime": now().replace("Z", ".000000Z")}})
        for name in ("a", "b"):
            add_tenant(name)
        self.assertEqual(self.first_day(), {"a": "n1", "b": None})

        self.install("--set", "extraArgs={--scheduler-name=koord-scheduler}")
        troupe = self.run_as_pod()
        troupe.logged("Koordinator's scheduler")
        stop_koordinator()
        self.assert_left_alone("a", "b")
        self.assertNotIn("status", quota())

        self.call("PATCH", f"{lease}/koord-scheduler", {"spec": {"holderIdentity": ""}})
        self.assertEqual(self.node_of("a"), "n1")
        self.waits("b", "Insufficient quotas")
        wait_until("the figures are published", lambda: quota().get("status") == {"used": {"cpu": "1"}})

        self.start_rival("koordinator-system", **{"koord-app": "koord-scheduler"})
        self.remove_pod("a")
        add_tenant("back")
        self.assert_left_alone("back")
        self.assertEqual(self.bound(), 0)

    def test_from_kube_scheduler(self):
        def start_kube_scheduler():
            return self.plane.launch([locate("kube-scheduler"), "--config", config, "--secure-port=0"],
                                     self.plane.folder / "kube-scheduler.log")

        def binder_of(name):
            self.add_pod(name)
            self.node_of(name)
            holder = self.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler")
            return "troupe" if holder["spec"]["holderIdentity"].startswith("troupe") else "kube-scheduler"

        fields = {"clientConnection": {"kubeconfig": str(self.plane.kubeconfig(SCHEDULER))},
                  "leaderElection": {"leaseDuration": "4s", "renewDeadline": "3s", "retryPeriod": "500ms"},
                  "profiles": [{"schedulerName": "default-scheduler"}]}
        config = self.write_config(**fields)
        self.add_node("n1", cpu=8)
        self.add_pod("early")
        self.assertEqual(self.first_day("--config", config), {"early": "n1"})
        kube_scheduler = start_kube_scheduler()
        self.node_of("early")

        self.install("--set-json", f"config={json.dumps(fields)}")
        troupe = self.run_as_pod()
        self.assertEqual((binder_of("beside"), troupe.status()["role"]), ("kube-scheduler", "standby"))
        kube_scheduler.terminate()
        self.assertEqual(binder_of("there"), "troupe")

        start_kube_scheduler()
        troupe.process.terminate()
        self.assertEqual(troupe.process.wait(), 0)
        self.assertEqual(binder_of("back"), "kube-scheduler")

    def test_from_kubefed(self):
        def hold_lock(seconds):
            record = {"holderIdentity": "rival", "leaseDurationSeconds": seconds, "acquireTime": now(),
                      "renewTime": now(), "leaderTransitions": 0}
            self.call("PATCH", f"{locks}/kubefed-controller-manager",
                      {"metadata": {"annotations": {"control-plane.alpha.kubernetes.io/leader": json.dumps(record)}}})

        def copies():
            return [(each["metadata"]["uid"], each["spec"]["replicas"])
                    for each in member.call("GET", "/apis/apps/v1/deployments")["items"]]

        def is_federating():
            return "scheduling-manager" in troupe.get("/api/v1/actors")

        members.install(self.plane, self.binary)
        members.register(self.plane, "member-1", member := self.enterContext(ControlPlane()))
        self.kubectl("apply", "-f", str(chart.TOP / "docs" / "examples" / "federation.yaml"))
        locks = f"/api/v1/namespaces/{members.SYSTEM}/configmaps"
        self.call("POST", locks, {"metadata": {"name": "kubefed-controller-manager"}})
        hold_lock(3600)
        self.assertEqual(self.first_day(), {})

        self.install("--set", "features.federation=true")
        troupe = self.run_as_pod()
        troupe.logged("KubeFed's controller manager holds its lock")
        self.assertEqual((is_federating(), copies()), (False, []))
        hold_lock(1)
        wait_until("the member has all replicas", lambda: [count for _, count in copies()] == [90])

        before = copies()
        troupe.process.terminate()
        self.assertEqual(troupe.process.wait(), 0)
        self.install("--set", "features.federation=false")
        troupe = self.run_as_pod()
        troupe.logged("scheduling on")
        self.assertEqual((is_federating(), copies()), (False, before))
