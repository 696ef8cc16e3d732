"""Live configuration, explanations, snapshots, the dry run, and who may ask."""

import json
import signal
import socket
import ssl
import subprocess
import urllib.request
from collections import Counter
from pathlib import Path

import harness
from control_plane import NOBODY, node_object, wait_until

CONFIG = "/api/v1/schedulerconfiguration"
EXAMPLE = str(Path(__file__).parents[2] / "docs" / "examples" / "queues.yaml")


def profiles(strategy):
    return [{"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": strategy}}}]}]


class Configuration(harness.Case):
    def test_fifty_swaps_during_a_backlog_bind_every_pod_once(self):
        def held():
            return Counter(pod["spec"].get("nodeName") for pod in self.call("GET", self.pods)["items"])

        for index in range(10):
            self.add_node(f"n{index}", cpu=30)
        for index in range(300):
            self.add_pod(f"p{index}")
        troupe = self.start("--kube-api-qps=60", "--kube-api-burst=20").ready()
        for swap in range(50):
            strategy = ("MostAllocated", "Neither", "LeastAllocated")[swap % 3]
            status, body = troupe.send("POST", CONFIG, {"profiles": profiles(strategy)})
            self.assertEqual(status, 400 if strategy == "Neither" else 202, body)
            wait_until("more pods are bound", lambda: held()[None] <= 300 - 4 * swap)
        wait_until("all pods are bound", lambda: not held()[None])
        self.assertEqual(set(held().values()), {30})
        self.assertIn("MostAllocated", troupe.get(CONFIG))
        self.assertNotIn("cannot bind", troupe.log())
        self.assertNotIn("ended unexpectedly", troupe.log())

    def test_the_file_is_followed_through_a_symlink_swap_and_sighup(self):
        link = self.plane.folder / f"{self.namespace}.json"

        def point_to(strategy):
            fresh = link.with_suffix(".new")
            fresh.symlink_to(self.write_config(profiles=profiles(strategy)))
            fresh.replace(link)

        point_to("LeastAllocated")
        troupe = self.start("--config", str(link)).ready()
        point_to("MostAllocated")
        wait_until("the new file is in force", lambda: "MostAllocated" in troupe.get(CONFIG))
        point_to("Neither")
        troupe.logged("scoringStrategy.type")
        self.assertIn("MostAllocated", troupe.get(CONFIG))

        point_to("RequestedToCapacityRatio")
        troupe.logged("needs at least one point")
        point_to("MostAllocated")
        wait_until("it is taken again", lambda: troupe.log().count("a new config is in force") == 2)
        self.assertRegex(troupe.get("/metrics"), r'troupe_config_reloads_refused_total{source="file"} [1-9]')
        self.assertEqual(troupe.send("POST", CONFIG, {"profiles": profiles("LeastAllocated")})[0], 202)
        troupe.send("PUT", "/api/v1/reset")
        self.assertIn("MostAllocated", troupe.get(CONFIG))
        troupe.send("POST", CONFIG, {"profiles": profiles("LeastAllocated")})
        troupe.process.send_signal(signal.SIGHUP)
        wait_until("the file is read again", lambda: "MostAllocated" in troupe.get(CONFIG))

    def test_a_posted_config_needs_the_current_etag_and_outlives_the_process(self):
        election = {"resourceName": self.namespace}
        troupe = self.start(leaderElection=election)
        troupe.logged("scheduling on")
        with harness.DIRECT.open(f"http://{troupe.address}{CONFIG}", timeout=60) as response:
            as_read = {"If-Match": response.headers["ETag"]}
        status, body = troupe.send("POST", CONFIG, {"profiles": profiles("MostAllocated"), "podMaxBackoffSeconds": 20},
                                   **as_read)
        self.assertEqual((status, json.loads(body)), (202, {"needsRestart": ["podMaxBackoffSeconds"]}))
        self.assertEqual(troupe.send("POST", CONFIG, {"profiles": profiles("LeastAllocated")}, **as_read)[0], 412)

        standby = self.start(leaderElection=election).ready()
        self.assertEqual(standby.send("POST", CONFIG, {"profiles": profiles("LeastAllocated")})[0], 503)
        troupe.process.terminate()
        standby.logged("scheduling on")
        self.assertIn("MostAllocated", standby.get(CONFIG))


class Insight(harness.Case):
    def test_explanations_annotations_and_the_watch(self):
        self.add_node("n1", cpu=2)
        troupe = self.start().ready()
        with harness.DIRECT.open(f"http://{troupe.address}/api/v1/listwatchresources", timeout=60) as stream:
            self.add_pod("big", cpu=3, annotations={"troupe/explain": "true"})
            self.waits("big", "Insufficient cpu")
            self.assertIn("n1 is 1 cpu short", troupe.explain("-n", self.namespace, "big"))
            self.add_node("n2")
            changes = (json.loads(line) for line in stream)
            bound = next(each for each in changes if each["Kind"] == "pods" and each["Obj"]["spec"].get("nodeName"))
            self.assertEqual(bound["EventType"], "MODIFIED")

        key = "kube-scheduler-simulator.sigs.k8s.io/result-history"
        wait_until("both attempts are recorded",
                   lambda: len(json.loads(self.pod("big")["metadata"]["annotations"].get(key, "[]"))) == 2)
        self.assertIn("n2 *", troupe.explain("-n", self.namespace, "pod/big"))

    def test_no_copy_of_a_pod_has_its_environment_and_a_snapshot_previews_a_change(self):
        self.add_node("n1")
        self.add_pod("running", nodeName="n1", initContainers=[
            {"name": "setup", "image": "app:1", "env": [{"name": "PASSWORD", "value": "hunter2"}]}])
        self.add_pod("waiting", cpu=4)
        snapshot = self.troupe("snapshot")
        troupe = self.start().ready()
        with harness.DIRECT.open(f"http://{troupe.address}/api/v1/listwatchresources", timeout=60) as stream:
            watched = next(line for line in stream if b'"running"' in line).decode()
        for text in (snapshot, troupe.get("/api/v1/export"), watched):
            self.assertIn("setup", text)
            self.assertNotIn("hunter2", text)
        command = [self.binary, "simulate", "-f", "-", "--without", f"pod/{self.namespace}/running", "-o", "json"]
        preview = subprocess.run(command, input=snapshot, check=True, capture_output=True, text=True)
        self.assertEqual([pod["name"] for pod in json.loads(preview.stdout)["start"]], ["waiting"])
        self.assertNotIn("warning", preview.stderr)

    def test_a_dry_run_needs_only_to_read(self):
        rbac = "/apis/rbac.authorization.k8s.io/v1"
        self.create(f"{rbac}/clusterroles", "reader",
                    rules=[{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}])
        self.create(f"{rbac}/clusterrolebindings", "reader", roleRef={"kind": "ClusterRole", "name": "reader"},
                    subjects=[{"kind": "User", "name": NOBODY}])
        self.add_node("n1")
        self.add_pod("mine")
        trial = self.start("--dry-run", user=NOBODY, leaderElection={}).ready()
        self.start()
        wait_until("the bind is judged", lambda: json.loads(trial.get("/api/v1/trial"))["sameNode"] == 1)
        trial.process.terminate()
        self.assertEqual(trial.process.wait(), 0)
        self.assertIn("1 bind compared: 1 to troupe's own node", trial.log())
        self.assertNotIn("cannot write", trial.log())
        self.assertNotIn("Lease", trial.log())

    def test_the_embedded_cluster_imports_and_resets(self):
        def names(field):
            return [each["metadata"]["name"] for each in json.loads(troupe.get("/api/v1/export"))[field]]

        troupe = self.serve("-f", EXAMPLE).ready()
        pod = {"metadata": {"name": "new"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
        refused = troupe.send("POST", "/api/v1/import", {"pods": [pod], "schedulerConfig": {"profile": []}})
        self.assertEqual((refused[0], "new" in names("pods")), (400, False))
        status, _ = troupe.send("POST", "/api/v1/import", {"nodes": [node_object("extra", "4")], "pods": [pod]})
        self.assertEqual((status, "extra" in names("nodes")), (200, True))
        wait_until("it is placed", lambda: "is bound to" in (troupe.get("/api/v1/explain/default/new") or ""))
        self.assertEqual(troupe.send("PUT", "/api/v1/reset")[0], 202)
        self.assertEqual(names("nodes"), ["gpu-1", "gpu-2", "gpu-3"])
        wait_until("the gangs run again", lambda: "is bound to" in (troupe.get("/api/v1/explain/default/tune-1") or ""))
        troupe.process.terminate()
        self.assertEqual(troupe.process.wait(), 0)


class Access(harness.Case):
    def connect(self, troupe, text):
        host, port = troupe.address.split(":")
        client = socket.create_connection((host, int(port)), timeout=60)
        self.addCleanup(client.close)
        client.sendall(text.encode())
        return client

    def test_slow_clients_and_large_bodies_starve_nothing(self):
        troupe = self.serve("-f", EXAMPLE).ready()
        for _ in range(400):
            self.connect(troupe, "GET /healthz HT")
        self.assertEqual(troupe.get("/healthz"), "ok")

        def status_of(request):
            return self.connect(troupe, request).recv(12).decode()[9:]

        self.assertEqual(status_of(f"POST {CONFIG} HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n"), "413")
        streams = [status_of("GET /api/v1/listwatchresources HTTP/1.1\r\n\r\n") for _ in range(9)]
        self.assertEqual(streams, ["200"] * 8 + ["429"])
        self.assertEqual(troupe.send("PUT", "/api/v1/reset", Origin="http://example.com")[0], 403)
        self.assertEqual(troupe.send("GET", "/api/v1/export", Host="example.com")[0], 403)

    def test_tls_and_a_token(self):
        key, certificate, token = (str(self.plane.folder / f"api.{name}") for name in ("key", "crt", "token"))
        Path(token).write_text("open-sesame\n")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=troupe", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        troupe = self.serve("-f", EXAMPLE, "--token-file", token,
                            "--tls-cert-file", certificate, "--tls-private-key-file", key)
        troupe.logged("serving https")
        url = f"https://{troupe.address}"
        client = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate)))
        self.assertEqual(client.open(f"{url}/healthz").read(), b"ok")

        def explain(*flags):
            command = [self.binary, "explain", "podgroup/evaluate", "-s", url, "--certificate-authority", certificate]
            return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)

        self.assertIn("needs the bearer token", explain().stderr)
        wait_until("it explains", lambda: "raise the capability" in explain("--token-file", token).stdout)
        self.assertNotIn("open-sesame", troupe.log())
