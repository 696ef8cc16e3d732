"""Installs the Helm chart on a real API server. No pod runs there, so troupe is started as the chart would start it."""

import json
import re
import subprocess
from pathlib import Path

import harness
from control_plane import ControlPlane, locate, wait_until

TOP = Path(__file__).parents[2]
CHART = TOP / "deploy" / "chart"


def helm(*arguments):
    return subprocess.check_output([locate("helm"), *arguments], text=True)


class Case(harness.Case):
    """Each test has a control plane of its own."""

    def setUp(self):
        self.plane = self.enterContext(ControlPlane())
        self.cluster_address = f"127.0.0.1:{harness.unused_ports(1)[0]}"
        super().setUp()

    def install(self, *flags):
        """Also upgrades. Returns the chart's objects, by kind and name."""
        helm("upgrade", "--install", "troupe", str(CHART), "--kubeconfig", str(self.plane.kubeconfig()),
             "-n", self.namespace, *flags)
        found = json.loads(self.kubectl("get", "statefulsets,deployments,configmaps", "-n", self.namespace, "-ojson"))
        self.objects = {(each["kind"], each["metadata"]["name"]): each for each in found["items"]}
        files = self.plane.folder
        for folder in ("config", "tls"):
            (files / folder).mkdir(exist_ok=True)
        (files / "config" / "config.yaml").write_text(self.objects["ConfigMap", "troupe"]["data"]["config.yaml"])
        for name, source in (("tls.crt", "client.crt"), ("ca.crt", "client.crt"), ("tls.key", "client.key")):
            (files / "tls" / name).write_bytes((files / source).read_bytes())
        return self.objects

    def token_of(self, account="troupe-scheduler"):
        return self.kubectl("create", "token", account, "-n", self.namespace).strip()

    def run_as_pod(self, workload=("StatefulSet", "troupe")):
        """With its service account's token, its mounts, and loopback for its addresses."""
        pod = self.objects[workload]["spec"]["template"]["spec"]
        account = pod["serviceAccountName"]
        arguments = [re.sub(r"(?<==)(troupe-0\.troupe)?:10261.*", self.cluster_address, each)
                     .replace("/etc/troupe", str(self.plane.folder))
                     for each in pod["containers"][0]["args"] if not each.startswith("--listen")]
        kubeconfig = self.plane.kubeconfig(account, {"token": self.token_of(account)})
        troupe = harness.Troupe(self.plane, [self.binary, *arguments, f"--instance-name={account}",
                                             f"--kubeconfig={kubeconfig}"])
        self.addCleanup(troupe.kill)
        for probe in ("livenessProbe", "readinessProbe"):
            wait_until(f"the {probe} passes", lambda: troupe.get(pod["containers"][0][probe]["httpGet"]["path"]))
        return troupe
