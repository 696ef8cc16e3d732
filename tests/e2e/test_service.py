"""Binding, credentials, outages and failover."""

import json
from collections import Counter

import harness
from control_plane import ADMIN, NOBODY, wait_until


class Service(harness.Case):
    def test_binds_explains_and_stops_cleanly(self):
        self.add_node("n1", cpu=2)
        self.add_pod("first", cpu=2)
        troupe = self.start("--log-format=json")
        self.assertEqual(self.node_of("first"), "n1")
        self.assertEqual(self.event("Scheduled")["note"], f"Successfully assigned {self.namespace}/first to n1")
        self.add_pod("second")
        self.assertEqual(self.waits("second", "1 Insufficient cpu")["reason"], "Unschedulable")
        self.assertEqual(self.event("FailedScheduling")["reportingController"], "default-scheduler")
        self.remove_pod("first")
        self.assertEqual(self.node_of("second"), "n1")

        self.assertEqual(troupe.get("/readyz"), "ok")
        self.assertIn("scheduler_pending_pods", troupe.get("/metrics"))
        self.assertIn("binder", [actor["name"] for actor in json.loads(troupe.get("/api/v1/actors"))["actors"]])
        troupe.process.terminate()
        self.assertEqual(troupe.process.wait(), 0)
        self.assertEqual({json.loads(line)["level"] for line in troupe.log().splitlines()}, {"info"})
        self.assertNotIn(self.plane.token(ADMIN), troupe.log())

    def test_a_backlog_survives_kills_of_troupe_and_of_the_api_server(self):
        def held():
            return Counter(pod["spec"].get("nodeName") for pod in self.call("GET", self.pods)["items"])

        for index in range(5):
            self.add_node(f"n{index}", cpu=10)
        for index in range(60):
            self.add_pod(f"p{index}")
        slow = self.start("--kube-api-qps=20", "--kube-api-burst=1")
        slow.logged("rate limit")
        wait_until("some pods are bound", lambda: held()[None] < 55)
        slow.kill()
        self.assertEqual(slow.log().count("rate limit"), 1)

        troupe = self.start()
        wait_until("the nodes are full", lambda: held()[None] <= 10)
        self.plane.kill_api_server()
        troupe.logged("cannot follow pods")
        self.plane.start_api_server()
        self.add_node("n5", cpu=10)
        wait_until("all pods are bound", lambda: not held()[None])
        self.assertEqual(set(held().values()), {10})

    def test_client_certificates_and_credential_plugins(self):
        self.add_node("n1")
        version = "client.authentication.k8s.io/v1"
        answer = json.dumps({"apiVersion": version, "status": {"token": self.plane.token(ADMIN)}})
        ways = {"certificate": {"client-certificate": "client.crt", "client-key": "client.key"},
                "plugin": {"exec": {"apiVersion": version, "interactiveMode": "Never", "command": "echo",
                                    "args": [answer]}}}
        for name, credentials in ways.items():
            troupe = self.start(user=name, credentials=credentials)
            self.add_pod(name)
            self.assertEqual(self.node_of(name), "n1")
            troupe.kill()

    def test_missing_permissions_are_named_and_turn_off_only_what_needs_them(self):
        self.add_node("n1")
        self.add_pod("plain")
        self.add_pod("stateful", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])
        troupe = self.start(user=NOBODY)
        troupe.logged("cannot follow nodes: HTTP 403")
        self.assertIsNone(troupe.get("/readyz"))

        rbac = "/apis/rbac.authorization.k8s.io/v1"
        self.create(f"{rbac}/clusterroles", "least", rules=[
            {"apiGroups": [""], "resources": ["nodes", "pods", "pods/binding", "pods/status"], "verbs": ["*"]}])
        self.create(f"{rbac}/clusterrolebindings", "least", roleRef={"kind": "ClusterRole", "name": "least"},
                    subjects=[{"kind": "User", "name": NOBODY}])
        self.assertEqual(self.node_of("plain"), "n1")
        self.waits("stateful", "troupe may not list persistentvolumes, persistentvolumeclaims")
        self.assertEqual(troupe.log().count("cannot list persistentvolumeclaims"), 1)

    def test_a_standby_takes_over(self):
        election = {"resourceName": self.namespace, "leaseDuration": "6s", "renewDeadline": "5s", "retryPeriod": "1s"}
        self.add_node("n1")
        leader = self.start(leaderElection=election)
        leader.logged("leading as")
        for stop in ("terminate", "kill"):
            standby = self.start(leaderElection=election)
            standby.logged("standing by")
            getattr(leader.process, stop)()
            leader.process.wait()
            self.add_pod(stop)
            self.assertEqual(self.node_of(stop), "n1")
            leader = standby
