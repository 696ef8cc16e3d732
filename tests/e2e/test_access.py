"""Each user sees what their rights in Kubernetes allow."""

import itertools
import json
import re
from pathlib import Path

import harness
from control_plane import ADMIN, wait_until
from harness import QUOTA, VOLCANO, pod_object

CONFIG = "/api/v1/schedulerconfiguration"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
PARAMETER = "([^/]+)"
SERVER = Path(__file__).parents[2] / "adapters" / "http"


def routes():
    """Every path in the server's source, so that a new route is tested too."""
    source = "".join(path.read_text() for path in SERVER.glob("*.cpp") if path.stem != "relay_routes")
    found = re.findall(r'"(/(?:api[^"]*|[a-z]*))"', source)
    return sorted({route.replace(f"(?:{PARAMETER}/)?", part) for route in found for part in ("", f"{PARAMETER}/")})


class Users(harness.Case):
    def user(self, name, *rules, everywhere=False):
        """The token of a new ServiceAccount with these (verb, group, resource), in the test's namespace or in all."""
        self.call("POST", f"/api/v1/namespaces/{self.namespace}/serviceaccounts", {"metadata": {"name": name}})
        kind, folder = ("ClusterRole", RBAC) if everywhere else ("Role", f"{RBAC}/namespaces/{self.namespace}")
        self.create(f"{folder}/{kind.lower()}s", name, rules=[
            {"verbs": [verb], "apiGroups": [group], "resources": [resource]} for verb, group, resource in rules])
        self.create(f"{folder}/{kind.lower()}bindings", name, roleRef={"kind": kind, "name": name},
                    subjects=[{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}])
        account = f"system:serviceaccount:{self.namespace}:{name}"
        for verb, group, resource in rules:
            review = {"spec": {"user": account, "resourceAttributes": {
                "verb": verb, "group": group, "resource": resource, "namespace": self.namespace}}}
            wait_until("RBAC knows the role", lambda: self.call(
                "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"])
        return self.kubectl("create", "token", name, "-n", self.namespace).strip()

    def ask(self, token, path, method="GET", body=None):
        return self.server.send(method, path, body, Authorization=f"Bearer {token}")

    def entangle_with_another_namespace(self):
        """All its names hold `secret`. They block this namespace's pods, evict one, and are evicted for one."""
        def theirs(name, *arguments, **fields):
            self.call("POST", their_pods, pod_object(name, *arguments, **fields))

        def custom(version, kind, name, spec):
            self.call("POST", f"/apis/{version}/namespaces/secret-lab/{kind.lower()}s",
                      {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})

        def on(pool):
            return {"nodeSelector": {"pool": pool}}

        their_pods = "/api/v1/namespaces/secret-lab/pods"
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": "secret-lab"}})
        self.addCleanup(self.call, "DELETE", f"{their_pods}?gracePeriodSeconds=0")
        self.add_priority_class("high", 10)
        for pool in ("timed", "endless", "shy", "lost", "won", "shared"):
            self.add_node(pool, pool=pool)
        self.add_queue("shared", capability={"cpu": 2})
        self.add_queue("secret-queue")
        self.add_quota("ours", 100, 100)
        custom("scheduling.sigs.k8s.io/v1alpha1", "ElasticQuota", "secret-quota", {"max": {"cpu": 100}})
        for name, queue in (("secret-gang", "shared"), ("secret-alone", "secret-queue")):
            custom(VOLCANO, "PodGroup", name, {"minMember": 1, "queue": queue})
            theirs(f"{name}-0", 2, annotations={"scheduling.k8s.io/group-name": name}, nodeName="shared",
                   labels={f"{QUOTA}name": "secret-quota"})
        theirs("secret-timed", 4, nodeName="timed", activeDeadlineSeconds=3600)
        theirs("secret-endless", 4, nodeName="endless")
        theirs("secret-shy", nodeName="shy", affinity={"podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [{
                "topologyKey": "pool", "namespaceSelector": {}, "labelSelector": {"matchLabels": {"loud": "yes"}}}]}})
        theirs("secret-victim", 4, nodeName="won")
        theirs("secret-giant", 64)
        self.add_pod("victim", 4, nodeName="lost")
        self.server = self.start().ready()

        theirs("secret-urgent", 4, priorityClassName="high", **on("lost"))
        self.add_pod("urgent", 4, priorityClassName="high", **on("won"))
        self.add_pod("after-timed", 4, **on("timed"))
        self.add_pod("after-endless", 4, annotations={"troupe/explain": "true"}, **on("endless"))
        self.add_pod("loud", labels={"loud": "yes"}, **on("shy"))
        self.add_gang("gang", 1, "shared", **on("shy"))
        return ["victim", "urgent", "after-timed", "after-endless", "loud", "gang-0", "gang"]

    def test_a_user_of_one_namespace_gets_nothing_of_another_by_any_route(self):
        self.install_crds("volcano", "koordinator")
        ours = self.entangle_with_another_namespace()
        admin = self.plane.token(ADMIN)
        explain = f"/api/v1/explain/{self.namespace}"
        for path, name in ((f"{explain}/after-timed", "secret-timed"), (f"{explain}/after-endless", "secret-endless"),
                           (f"{explain}/loud", "secret-shy"), (f"{explain}/podgroup/gang", "secret-gang"),
                           (f"/api/v1/evictions?namespace={self.namespace}", "secret-urgent"),
                           ("/api/v1/evictions", "secret-victim"), ("/api/v1/quotas", "secret-quota"),
                           ("/api/v1/queues", "secret-queue"), ("/metrics", 'namespace="secret-lab"')):
            wait_until(f"{path} shows an admin {name}", lambda: name in self.ask(admin, path)[1])

        researcher = self.user("researcher", ("list", "", "pods"))
        names = [*ours, "ours", "shared", "root", "secret-gang", "secret-timed", "secret-quota", "secret-queue"]
        values = {1: [names], 2: [[self.namespace, "secret-lab"], names],
                  3: [[self.namespace, "secret-lab"], ["pod", "podgroup"], names]}
        paths = {route.replace(PARAMETER, "{}").format(*each) for route in routes()
                 for each in itertools.product(*values.get(route.count(PARAMETER), []))}
        paths |= {f"/api/v1/{route}/{name}" for route in ("queues", "quotas") for name in names}
        self.assertNotIn("(", "".join(paths))
        self.assertLessEqual({"/", "/metrics", "/api/v1/export", "/api/v1/evictions", f"{explain}/loud"}, paths)
        queries = ["", "?q=secret", "?namespace=secret-lab", "?node=shared", "?queue=shared", "?nodes=all",
                   "?includePods=true", "?namespace=secret-lab&kind=podgroup&name=secret-gang"]
        for path, query in itertools.product(sorted(paths - {"/"}), queries):
            with self.subTest(path + query):
                status, body = self.ask(researcher, path + query)
                self.assertLess(status, 500, body)
                if "secret" in path:
                    # An answer may repeat a name that was asked for, but not tell whether it exists.
                    other = self.ask(researcher, (path + query).replace("secret", "absent"))
                    self.assertEqual((status, body.replace("secret", "absent")), other)
                elif path == "/metrics":
                    # Queues and quotas have had public metrics from the start.
                    self.assertNotRegex(body, "secret-(?!queue|quota)")
                    self.assertIn('troupe_queue_resource_seconds_total{queue_name="shared",resource="cpu"}', body)
                else:
                    self.assertNotIn("secret", body)
                    if query == "?q=secret" and '"matched"' in body:
                        self.assertEqual(json.loads(body)["matched"], 0)

        jobs = json.loads(self.ask(researcher, "/api/v1/jobs")[1])
        self.assertEqual({job["namespace"] for job in jobs["items"]}, {self.namespace})
        self.assertEqual(jobs["total"], len(jobs["items"]))
        self.assertEqual(json.loads(self.ask(researcher, f"{explain}/after-endless")[1])["blocker"], "nodes")
        self.assertEqual(self.ask(researcher, "/api/v1/nodes")[0], 403)
        for method, path in itertools.product(("POST", "PUT"), routes()):
            self.assertIn(self.ask(researcher, path.replace(PARAMETER, "x"), method, {})[0],
                          (403,) if path.startswith("/api") else (403, 404), path)
        self.assertNotIn(researcher, self.server.log())

    def test_the_config_takes_rights_to_the_lease_and_a_wrong_token_gets_nothing(self):
        shared = self.plane.folder / f"{self.namespace}.token"
        shared.write_text("open-sesame")
        self.server = self.start("--token-file", str(shared), "--leader-elect-resource-namespace", self.namespace)
        self.server.ready()
        leases = "coordination.k8s.io", "leases"
        watcher = self.user("watcher", ("list", "", "pods"), ("list", "", "nodes"), everywhere=True)
        reader = self.user("reader", ("get", *leases))
        editor = self.user("editor", ("get", *leases), ("update", *leases))
        for token, statuses in ((watcher, [403, 403, 403, 200]), (reader, [200, 403, 403, 403]),
                                (editor, [200, 202, 403, 403]), (self.plane.token(ADMIN), [200, 202, 200, 200]),
                                ("open-sesame", [200, 202, 200, 200]), ("wrong", [401] * 4), ("", [401] * 4)):
            self.assertEqual([self.ask(token, CONFIG)[0], self.ask(token, CONFIG, "POST", {})[0],
                              self.ask(token, "/api/v1/export")[0], self.ask(token, "/api/v1/nodes")[0]], statuses)
        viewer = self.server.send("GET", "/api/v1/viewer", **{"X-Troupe-Token": reader})[1]
        self.assertEqual(json.loads(viewer), {
            "user": f"system:serviceaccount:{self.namespace}:reader", "allNamespaces": False, "seesNodes": False,
            "seesConfig": True, "changesConfig": False})
        self.assertEqual(self.ask("wrong", "/metrics")[0], 200)
