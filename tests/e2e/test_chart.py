"""The Helm chart's permissions, Lease and priority."""

import json
import re
import ssl
import subprocess
import urllib.request

import chart
import members
from chart import CHART, TOP, helm
from control_plane import ControlPlane, locate, wait_until
from harness import QUOTA

EVERYTHING = ("features.federation=true,features.heartbeat=true,workers.replicas=1,workers.tlsSecret=tls,"
              "workers.tlsName=client,monitoring.dashboard=true")


class Chart(chart.Case):
    def test_every_feature_works_with_the_permissions_that_the_chart_gives(self):
        helm("lint", "--strict", str(CHART), "--set", EVERYTHING + ",monitoring.prometheus=true,apiTokenSecret=api")
        self.install_crds("volcano", "coscheduling", "koordinator", "godel")
        members.install(self.plane, self.binary)
        members.register(self.plane, "member-1", member := self.enterContext(ControlPlane()))
        objects = self.install("--set", EVERYTHING)
        troupe, worker = self.run_as_pod(), self.run_as_pod(("Deployment", "troupe-worker"))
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
        self.install("--set", "features.queues=false,features.quota=false")
        troupe = self.run_as_pod()
        self.add_node("n1")
        self.add_pod("p", schedulerName="troupe")
        self.assertEqual(self.node_of("p"), "n1")
        self.assertNotRegex(troupe.log(), "(?i)forbidden|cannot list")
        account = f"system:serviceaccount:{self.namespace}:troupe-scheduler"
        allowed = self.kubectl("auth", "can-i", "--list", "--as", account)
        self.assertIn("pods/binding", allowed)
        self.assertNotRegex(allowed, "volcano|quota|kubefed|godel|secrets|eviction")

    def test_lease_calls_have_a_priority_level_of_their_own(self):
        def level_of(path):
            request = urllib.request.Request(self.plane.url + path, headers={"Authorization": f"Bearer {token}"})
            with client.open(request, timeout=60) as response:
                return levels[response.headers["X-Kubernetes-PF-PriorityLevel-UID"]]

        self.install()
        self.run_as_pod().logged("leading as")
        token = self.token_of()
        client = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.plane.ca)))
        levels = {each["metadata"]["uid"]: each["metadata"]["name"]
                  for each in self.plane.api.items("/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations")}
        lease = f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases/troupe"
        self.assertEqual((level_of(lease), level_of(self.pods)), ("leader-election", "workload-high"))

    def test_the_values_decide_the_lease_and_no_address_is_only_for_ipv4(self):
        rendered = helm("template", "troupe", str(CHART), "--set",
                        EVERYTHING + ",config.leaderElection.resourceName=mine")
        self.assertIn("resourceName: mine", rendered)
        self.assertIn('resourceNames: ["mine"]', rendered)
        self.assertNotRegex(rendered, r"--leader-elect|0\.0\.0\.0")
        refused = subprocess.run([locate("helm"), "template", str(CHART), "--set",
                                  "config.leaderElection.leaderElect=false"], capture_output=True, text=True)
        self.assertIn("replicas must be 1", refused.stderr)

    def test_a_missing_permission_holds_pods_and_stops_evictions(self):
        def grant_all_but(resource):
            self.call("PATCH", path, {"rules": [rule for rule in rules if resource not in rule["resources"]]})

        path = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{self.namespace}:troupe"
        self.install_crds("koordinator")
        self.install()
        rules = self.call("GET", path)["rules"]
        grant_all_but("elasticquotas")
        self.add_node("n1")
        self.add_pod("tenant", schedulerName="troupe")
        troupe = self.run_as_pod()
        self.assertEqual(self.waits("tenant", "may not list elasticquotas")["reason"], "WaitingForPermission")

        self.remove_pod("tenant")
        grant_all_but(None)
        self.add_pod("low", cpu=4, schedulerName="troupe")
        self.node_of("low")
        grant_all_but("pods/binding")
        self.add_priority_class("high", 10)
        self.add_pod("urgent", priorityClassName="high", schedulerName="troupe")
        self.waits("urgent", "pods/binding")
        self.assertEqual(troupe.send("GET", "/readyz")[0], 503)
        self.assertNotIn("deletionTimestamp", self.pod("low")["metadata"])
