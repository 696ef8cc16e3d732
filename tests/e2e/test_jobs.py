"""Jobs as the real Job controller runs them, and the check before a switch."""

import json
import subprocess

import harness
from control_plane import NOBODY, wait_until


class Jobs(harness.Case):
    def members(self):
        """Does the kubelets' part for those that are being deleted, and returns the nodes of the rest, by UID."""
        nodes = {}
        for pod in self.plane.api.items(self.pods, "troupe/gang"):
            if "deletionTimestamp" not in pod["metadata"]:
                nodes[pod["metadata"]["uid"]] = pod["spec"].get("nodeName")
            elif pod["status"]["phase"] != "Failed":
                name = pod["metadata"]["name"]
                self.call("PATCH", f"{self.pods}/{name}/status", {"status": {"phase": "Failed"}})
                self.remove_pod(name)
        return nodes

    def all_wait(self):
        pods = list(self.plane.api.items(self.pods, "troupe/gang"))
        return len(pods) == 3 and all("only 2 of the 3" in json.dumps(pod["status"]) or
                                      "Insufficient cpu" in json.dumps(pod["status"]) for pod in pods)

    def test_an_indexed_job_starts_whole_is_preempted_whole_and_comes_back_whole(self):
        self.start_controller("job")
        self.add_priority_class("urgent", 100)
        for node in ("n1", "n2"):
            self.add_node(node, cpu=1)
        self.start()
        template = harness.pod_object(None, labels={"troupe/gang": "true"}, restartPolicy="Never")
        ignore_evictions = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}
        jobs = f"/apis/batch/v1/namespaces/{self.namespace}/jobs"
        self.call("POST", jobs, {"metadata": {"name": "train"}, "spec": {
            "completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimit": 0,
            "podFailurePolicy": ignore_evictions, "template": template}})
        self.addCleanup(wait_until, "the Job lets its pods go", lambda: not any(
            pod["metadata"].get("finalizers") for pod in self.plane.api.items(self.pods)))
        self.addCleanup(self.call, "DELETE", f"{jobs}/train?propagationPolicy=Background")
        wait_until("all three wait", self.all_wait)
        self.assertEqual(self.bound(), 0)

        self.add_node("n3", cpu=1)
        wait_until("all three run", lambda: self.bound() == 3)
        first = self.members()

        self.add_pod("urgent", priorityClassName="urgent")
        wait_until("all three are gone", lambda: not first.keys() & self.members().keys())
        wait_until("all three wait again", lambda: self.members() and self.all_wait(), seconds=180)
        self.node_of("urgent")
        self.assertEqual(self.bound(), 1)

        self.remove_pod("urgent")
        wait_until("all three run again", lambda: set(self.members().values()) == {"n1", "n2", "n3"})

    def test_check_names_missing_permissions(self):
        self.assertTrue(json.loads(self.troupe("check", "-o", "json"))["safe"])
        command = [self.binary, "check", "--as", NOBODY, "--kubeconfig", str(self.plane.kubeconfig())]
        refused = subprocess.run(command, capture_output=True, text=True, timeout=90, check=False)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("pods/binding", refused.stdout)
