"""The Helm chart on a real API server. No pod runs here, so troupe is started as the chart would start it."""

import json
import re
import subprocess
from pathlib import Path

import harness
import members
from control_plane import ControlPlane, locate, wait_until
from harness import QUOTA

TOP = Path(__file__).parents[2]
CHART = TOP / "deploy" / "chart"
EVERYTHING = ("features.federation=true,features.heartbeat=true,workers.replicas=1,workers.tlsSecret=tls,"
              "monitoring.dashboard=true")


def helm(*arguments):
    return subprocess.check_output([locate("helm"), *arguments], text=True)


class Chart(harness.Case):
    def setUp(self):
        self.plane = self.enterContext(ControlPlane())
        super().setUp()

    def install(self, values):
        """The chart's objects, by kind and name."""
        helm("install", "troupe", str(CHART), "--kubeconfig", str(self.plane.kubeconfig()), "-n", self.namespace,
             "--set", values)
        found = json.loads(self.kubectl("get", "statefulsets,deployments,configmaps", "-n", self.namespace, "-ojson"))
        return {(each["kind"], each["metadata"]["name"]): each for each in found["items"]}

    def run_as_pod(self, workload, files):
        """With its service account's token, its mounts in `files`, and loopback for its addresses."""
        pod = workload["spec"]["template"]["spec"]
        account = pod["serviceAccountName"]
        token = self.kubectl("create", "token", account, "-n", self.namespace).strip()
        arguments = [re.sub(r"0\.0\.0\.0:10261|troupe-0\.troupe:10261,.*", self.cluster_address, each)
                     .replace("/etc/troupe", str(files))
                     for each in pod["containers"][0]["args"] if not each.startswith("--listen")]
        troupe = harness.Troupe(self.plane, [self.binary, *arguments, f"--instance-name={account}", "--kubeconfig",
                                             str(self.plane.kubeconfig(account, {"token": token}))])
        self.addCleanup(troupe.kill)
        for probe in ("livenessProbe", "readinessProbe"):
            wait_until(f"the {probe} passes", lambda: troupe.get(pod["containers"][0][probe]["httpGet"]["path"]))
        return troupe

    def mount(self, objects):
        self.cluster_address = f"127.0.0.1:{harness.unused_ports(1)[0]}"
        files = self.plane.folder
        for folder in ("config", "tls"):
            (files / folder).mkdir()
        (files / "config" / "config.yaml").write_text(objects["ConfigMap", "troupe"]["data"]["config.yaml"])
        for name, source in (("tls.crt", "client.crt"), ("ca.crt", "client.crt"), ("tls.key", "client.key")):
            (files / "tls" / name).symlink_to(files / source)
        return files

    def test_every_feature_works_with_the_permissions_that_the_chart_gives(self):
        helm("lint", "--strict", str(CHART), "--set", EVERYTHING + ",monitoring.prometheus=true,apiTokenSecret=api")
        self.install_crds("volcano", "coscheduling", "koordinator", "godel")
        members.install(self.plane, self.binary)
        members.register(self.plane, "member-1", member := self.enterContext(ControlPlane()))
        objects = self.install(EVERYTHING)
        files = self.mount(objects)
        troupe = self.run_as_pod(objects["StatefulSet", "troupe"], files)
        worker = self.run_as_pod(objects["Deployment", "troupe-worker"], files)
        wait_until("the worker joins", lambda: troupe.status()["workers"] == ["troupe-worker"])

        self.add_node("n1")
        queue, quota = self.add_queue("team"), self.add_quota("lab", 1, 1)
        gang = self.add_gang("gang", 2, "team", schedulerName="troupe")
        self.add_pod("tenant", labels={f"{QUOTA}name": "lab"}, schedulerName="troupe")
        self.add_pod("victim", annotations={"troupe/explain": "true"}, schedulerName="troupe")
        wait_until("all are counted", lambda: self.bound() == 4 and gang().get("phase") == "Running"
                   and queue().get("allocated") and quota().get("status"))
        self.add_node("n2", pool="small")
        self.add_pod("low", cpu=4, nodeName="n2")
        self.add_priority_class("high", 10)
        self.add_pod("urgent", nodeSelector={"pool": "small"}, priorityClassName="high", schedulerName="troupe")
        self.victim_condition("low")
        self.event("Scheduled")
        self.assertEqual(self.troupe("queue", "close", "team"), "queue team is Closing\n")
        self.kubectl("apply", "-f", str(TOP / "docs" / "examples" / "federation.yaml"))
        wait_until("the member has a copy", lambda: member.call("GET", "/apis/apps/v1/deployments")["items"])
        self.assertNotRegex(troupe.log() + worker.log(), "(?i)forbidden|cannot list")

        served = troupe.get("/metrics")
        used = "".join(path.read_text() for path in (CHART / "files").iterdir())
        json.loads(objects["ConfigMap", "troupe-dashboard"]["data"]["troupe.json"])
        for name in set(re.findall(r"(\w+)\{job=", used)):
            self.assertRegex(served, rf"(?m)^{name}\b")

    def test_a_feature_that_is_off_gets_no_permissions(self):
        self.install_crds("volcano", "koordinator")
        objects = self.install("features.queues=false,features.quota=false")
        troupe = self.run_as_pod(objects["StatefulSet", "troupe"], self.mount(objects))
        self.add_node("n1")
        self.add_pod("p", schedulerName="troupe")
        self.assertEqual(self.node_of("p"), "n1")
        self.assertNotRegex(troupe.log(), "(?i)forbidden|cannot list")
        account = f"system:serviceaccount:{self.namespace}:troupe-scheduler"
        allowed = self.kubectl("auth", "can-i", "--list", "--as", account)
        self.assertIn("pods/binding", allowed)
        self.assertNotRegex(allowed, "volcano|quota|kubefed|godel|secrets|eviction")
