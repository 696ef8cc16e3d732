"""troupe as `system:kube-scheduler`, with the API server's built-in roles and nothing more."""

import harness
from control_plane import SCHEDULER, wait_until


class InPlaceOfKubeScheduler(harness.Case):
    def test_spreads_preempts_and_binds_volumes(self):
        troupe = self.start("--secure-port=10259", "--authentication-kubeconfig=unused", "-v=2", user=SCHEDULER,
                            leaderElection={"leaderElect": True})
        for zone in "ab":
            self.add_node(zone, zone=zone)
        troupe.logged("scheduling on")
        self.check_spread()
        self.check_preemption()
        self.check_volumes()
        troupe.process.terminate()
        self.assertEqual(troupe.process.wait(), 0)
        warnings = [line for line in troupe.log().splitlines() if " info: " not in line]
        self.assertEqual([line for line in warnings if "has no meaning" not in line], [])
        self.assertEqual(len(warnings), 2)

    def check_spread(self):
        rule = {"maxSkew": 1, "minDomains": 2, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": {"app": "web"}}}
        for name in ("web-0", "web-1"):
            self.add_pod(name, labels={"app": "web"}, topologySpreadConstraints=[rule])
        self.assertEqual({self.node_of("web-0"), self.node_of("web-1")}, {"a", "b"})

    def check_preemption(self):
        self.add_priority_class("urgent", 10)
        node = self.node_of("web-0")
        self.add_pod("urgent", cpu=4, priorityClassName="urgent", nodeSelector={"zone": node})
        self.assertEqual(self.victim_condition("web-0")["reason"], "PreemptionByScheduler")
        self.assertEqual(self.event("Preempted")["related"]["name"], "urgent")
        self.waits("urgent", "Insufficient cpu")
        self.assertEqual(self.pod("urgent")["status"]["nominatedNodeName"], node)
        self.remove_pod("web-0")
        self.assertEqual(self.node_of("urgent"), node)

    def check_volumes(self):
        claims = f"/api/v1/namespaces/{self.namespace}/persistentvolumeclaims"
        volumes = "/api/v1/persistentvolumes"
        terms, size = {"storageClassName": "late", "accessModes": ["ReadWriteOnce"]}, {"storage": "1Gi"}

        def add_volume(name):
            self.create(volumes, name, spec=terms | {"capacity": size, "csi": {"driver": "a.io", "volumeHandle": name}})

        self.create("/apis/storage.k8s.io/v1/storageclasses", "late", provisioner="a.io",
                    volumeBindingMode="WaitForFirstConsumer")
        add_volume("static")
        self.call("PATCH", f"{volumes}/static/status", {"status": {"phase": "Available"}})
        for name in ("static", "made"):
            self.create(claims, name, spec=terms | {"resources": {"requests": size}})
        self.add_pod("db", volumes=[{"name": name, "persistentVolumeClaim": {"claimName": name}}
                                    for name in ("static", "made")])

        def annotations_of_claim():
            return self.call("GET", f"{claims}/made")["metadata"].get("annotations")

        node = wait_until("a node is selected", annotations_of_claim)["volume.kubernetes.io/selected-node"]
        self.assertNotIn("nodeName", self.pod("db")["spec"])
        reserved = wait_until("it is reserved", lambda: self.call("GET", f"{volumes}/static")["spec"].get("claimRef"))
        self.assertEqual(reserved["name"], "static")
        add_volume("made")
        for name in ("static", "made"):
            self.call("PATCH", f"{claims}/{name}", {"spec": {"volumeName": name}, "metadata": {
                "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}})
        self.assertEqual(self.node_of("db"), node)
