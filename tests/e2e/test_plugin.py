"""`kubectl troupe`, which reaches the leader through the API server, and the commands that list things."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import chart
import harness
from control_plane import ADMIN, NOBODY, locate, wait_until
from harness import pod_object
from pod_network import PodNetwork


class Plugin(chart.Case):
    def setUp(self):
        super().setUp()
        self.network = self.enterContext(PodNetwork(self.plane))
        (self.plane.folder / "bin").mkdir()
        (self.plane.folder / "bin" / "kubectl-troupe").symlink_to(self.binary)

    def start_replica(self, name):
        """With the chart's arguments and ServiceAccount, behind a pod of that name."""
        pod = self.objects["StatefulSet", "troupe"]["spec"]["template"]["spec"]
        arguments = [each.replace("/api-tls/", "/tls/").replace("/etc/troupe", str(self.plane.folder))
                     for each in pod["containers"][0]["args"] if not each.startswith("--listen")]
        kubeconfig = self.plane.kubeconfig(name, {"token": self.token_of()})
        troupe = harness.Troupe(self.plane, [self.binary, *arguments, f"--instance-name={name}",
                                             f"--kubeconfig={kubeconfig}"])
        self.addCleanup(troupe.kill)
        self.network.add_troupe(self.namespace, name, pod["serviceAccountName"], int(troupe.address.split(":")[1]))
        troupe.logged("listening on")
        return troupe

    def environment(self, kubeconfig):
        return {"KUBECONFIG": str(kubeconfig), "HOME": str(self.plane.folder),
                "PATH": f"{self.plane.folder / 'bin'}:{os.environ['PATH']}"}

    def plugin(self, kubeconfig, *arguments, status=0):
        """What it prints: on stderr, if it is to fail."""
        result = subprocess.run([locate("kubectl"), "troupe", *arguments], env=self.environment(kubeconfig),
                                capture_output=True, text=True, timeout=90, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def open_page(self, kubeconfig):
        """Returns what sends it a request, for the status, the headers and the body."""
        def send(path, method="GET", body=None, **headers):
            request = urllib.request.Request(url + path, body, headers, method=method)
            try:
                response = harness.DIRECT.open(request, timeout=60)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                return response.status, response.headers, response.read().decode()

        page = self.enterContext(subprocess.Popen([self.binary, "page"], env=self.environment(kubeconfig),
                                                  stdout=subprocess.PIPE, text=True))
        self.addCleanup(page.terminate)
        url = page.stdout.readline().split()[1]
        return send

    def test_a_researcher_finds_the_leader_and_follows_it(self):
        self.install("--set", "apiTokenSecret=api")
        (self.plane.folder / "api").mkdir()
        (self.plane.folder / "api" / "token").write_text("open-sesame")
        leader = self.start_replica("troupe-1")
        leader.logged("scheduling on")
        self.start_replica("troupe-0")
        self.kubectl("create", "role", "researcher", "--verb=list", "--resource=pods")
        self.kubectl("create", "rolebinding", "researcher", "--role=researcher", f"--user={NOBODY}")
        self.add_node("n1")
        self.add_pod("not-theirs", cpu=64, schedulerName="troupe")
        self.call("POST", "/api/v1/namespaces/default/pods", pod_object("big", 5, schedulerName="troupe"))
        researcher, admin = self.plane.kubeconfig(NOBODY), self.plane.kubeconfig(ADMIN)

        self.assertEqual(json.loads(self.plugin(researcher, "status", "-o", "json"))["name"], "troupe-1")
        wait_until("it is listed", lambda: "Insufficient cpu" in self.plugin(researcher, "jobs"))
        self.assertNotIn("not-theirs", self.plugin(researcher, "jobs", "-A"))
        self.assertIn("default/big waits (nodes)", self.plugin(researcher, "explain", "po/big"))
        self.kubectl("config", "set-context", "--current", "--namespace", self.namespace)
        in_context = admin.rename(admin.with_name("in-context"))
        self.assertRegex(self.plugin(in_context, "jobs"), r"\AJOB .*\npod/not-theirs +waiting .*\n\Z")

        # The chart lets users reach the one port, and not read the config on the Lease.
        pods = f"/api/v1/namespaces/{self.namespace}/pods"
        for path in (f"{pods}/troupe-0:10261/proxy/", f"{pods}/troupe-0",
                     f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases/troupe"):
            refused = subprocess.run([locate("kubectl"), "get", "--raw", path], env=self.environment(researcher),
                                     capture_output=True, text=True, check=False)
            self.assertIn("Forbidden", refused.stderr)

        # A certificate is no token. An admin gets one of troupe's own, and anyone else is told what to do.
        certificate = {"client-certificate": str(self.plane.folder / "client.crt"),
                       "client-key": str(self.plane.folder / "client.key")}
        self.assertIn("not-theirs", self.plugin(self.plane.kubeconfig("certified", certificate), "jobs", "-A"))
        tokenless = self.plane.kubeconfig("tokenless", certificate | {"as": NOBODY})
        self.assertIn("pass --token-file", self.plugin(tokenless, "jobs", status=1))
        self.assertIn("not-theirs", self.plugin(tokenless, "jobs", "-A", "--token-file",
                                                str(self.plane.folder / "api" / "token")))

        page, admins_page = self.open_page(researcher), self.open_page(in_context)
        status, headers, body = page("")
        self.assertEqual((status, headers.get_content_type()), (200, "text/html"))
        self.assertIn(headers["Content-Security-Policy"].split("nonce-")[-1].rstrip("'"), body)
        self.assertEqual(json.loads(page("api/v1/viewer")[2])["user"], NOBODY)
        self.assertEqual(page("api/v1/jobs", Origin="http://example.com")[0], 403)
        self.assertEqual(page("api/v1/jobs", Host="example.com")[0], 403)
        self.assertEqual(page("api/v1/%2e%2e/%2e%2e/%2e%2e/log")[0], 400)
        config = "api/v1/schedulerconfiguration"
        self.assertEqual(page(config, "POST", b"{}")[0], 403)
        for tag, status in (('"old"', 412), (admins_page(config)[1]["ETag"], 202)):
            self.assertEqual(admins_page(config, "POST", b"{}", **{"If-Match": tag})[0], status)

        leader.process.terminate()
        leader.process.wait()
        wait_until("the page follows", lambda: '"big"' in page("api/v1/jobs?q=big")[2])
        self.assertEqual(json.loads(page("api/v1/status")[2])["name"], "troupe-0")

    def test_tls_several_releases_and_a_lease_without_the_chart(self):
        admin = self.plane.kubeconfig(ADMIN)
        self.assertIn("--lease", self.plugin(admin, "status", status=1))
        self.install("--set", "apiTlsSecret=tls,replicas=1")
        self.start_replica("troupe-0").logged("scheduling on")
        self.assertIn("troupe-0", self.plugin(self.plane.kubeconfig(NOBODY), "status"))

        chart.helm("install", "second", str(chart.CHART), "--kubeconfig", str(admin), "-n", "default")
        self.assertIn(f"one of default.second, {self.namespace}.troupe", self.plugin(admin, "status", status=2))
        self.assertIn("troupe-0", self.troupe("status", "--release", f"{self.namespace}.troupe"))
        self.assertIn("no troupe answers", self.plugin(admin, "status", "--release", "default.second", status=1))
        self.assertIn("troupe-0", self.troupe("status", "--lease", f"{self.namespace}/troupe", "--leader-scheme=https"))


class Lists(harness.Case):
    def test_jobs_lists_more_than_a_page_and_explain_takes_any_kind(self):
        def jobs(*flags):
            return subprocess.run([self.binary, "jobs", *flags], env={"TROUPE_SERVER": troupe.address}, check=True,
                                  capture_output=True, text=True).stdout

        many = self.plane.folder / f"{self.namespace}.json"
        many.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [
            {"apiVersion": "v1", "kind": "Pod"} | pod_object(f"p{index}") | {
                "metadata": {"name": f"p{index}", "namespace": "crowd"}} for index in range(1100)]}))
        troupe = self.serve("-f", str(Path(chart.TOP, "docs", "examples", "queues.yaml")), "-f", str(many)).ready()
        wait_until("two jobs run", lambda: jobs("--state", "running").count(" running ") == 2)
        listed = [job["name"] for job in json.loads(jobs("-n", "crowd", "-o", "json"))["items"]]
        self.assertCountEqual(listed, [f"p{index}" for index in range(1100)])
        _, waiting, running = jobs("-A", "--queue", "product").splitlines()
        self.assertRegex(waiting, "^default +job/evaluate +waiting +product +0/2 +2 ")
        self.assertRegex(running, "^default +job/tune +running +product +2/2 +4 ")
        self.assertRegex(troupe.explain("Jobs.batch/evaluate"), r"raise the capability .*\n    kubectl patch ")

    def test_queues_and_quotas_come_as_json(self):
        def item(name, *command):
            items = json.loads(self.troupe(*command, "-o", "json"))["items"]
            return next(each for each in items if each["name"] == name)

        self.install_crds("volcano", "koordinator")
        self.add_node("n1")
        self.add_queue("team", weight=3, capability={"cpu": 2})
        self.add_quota("lab", 1, 3)
        team, lab = item("team", "queue", "list"), item("lab", "quota")
        self.assertEqual((team["parent"], team["weight"], team["capability"]), ("root", 3, {"cpu": "2"}))
        self.assertEqual((lab["namespace"], lab["min"], lab["max"]), (self.namespace, {"cpu": "1"}, {"cpu": "3"}))
