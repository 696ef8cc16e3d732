"""The API server restarts, troupe is killed, CRDs come and go, and the replaced systems come back."""

import json
from collections import Counter
from datetime import datetime, timezone

import harness
import members
from control_plane import ControlPlane, wait_until
from harness import QUOTA, pod_object


def actors_of(troupe):
    return {actor["name"] for actor in json.loads(troupe.get("/api/v1/actors"))["actors"]}


class Upheavals(harness.Case):
    def setUp(self):
        self.plane = self.enterContext(ControlPlane())
        super().setUp()

    def test_nothing_is_lost_or_over_committed_through_kills_and_a_server_restart(self):
        self.install_crds("volcano", "koordinator")
        for index in range(30):
            self.add_node(f"n{index}", cpu=10)
        queue, quota = self.add_queue("team", capability={"cpu": "60"}), self.add_quota("lab", 40, 40)
        for index in range(15):
            self.add_gang(f"gang{index}", 5, "team")
        self.add_pods([pod_object(f"lab-{index}", labels={f"{QUOTA}name": "lab"}) for index in range(60)])
        self.add_pods([pod_object(f"plain-{index}") for index in range(220)])

        for goal in (25, 65, 105, 145):
            troupe = self.start(clientConnection={"qps": 30, "burst": 5})
            wait_until(f"{goal} are bound", lambda: self.bound() >= goal)
            if goal < 145:
                troupe.kill()
        self.assertLess(self.bound(), 300)
        self.plane.kill_api_server()
        self.plane.start_api_server()
        wait_until("every slot is filled", lambda: self.bound() >= 300)

        places = self.places()
        self.assertEqual(set(Counter(filter(None, places.values())).values()), {10})
        running = Counter(name.split("-")[0] for name, node in places.items() if node)
        gangs = [count for name, count in running.items() if name.startswith("gang")]
        self.assertEqual(set(gangs), {5})
        self.assertLessEqual(sum(gangs), 60)
        self.assertLessEqual(running["lab"], 40)
        wait_until("the queue's figure is right", lambda: queue().get("allocated", {}).get("cpu") == str(sum(gangs)))
        wait_until("the quota's is", lambda: quota().get("status") == {"used": {"cpu": str(running["lab"])}})
        for name in (name for name, node in places.items() if not node):
            wait_until(f"{name} is told why it waits", lambda: self.condition(name))

    def test_each_set_of_crds_can_be_removed_and_installed_again(self):
        self.add_node("n1", cpu=100)
        troupe = self.start("--instance-name=one", "--heartbeat-interval=1s").ready()
        for turn in range(2):
            self.install_crds()
            self.add_gang(f"gang{turn}", 2)
            self.add_custom("scheduling.x-k8s.io/v1alpha1", "PodGroup", f"co{turn}", {"minMember": 1})
            self.add_pod(f"co{turn}", labels={"scheduling.x-k8s.io/pod-group": f"co{turn}"})
            self.add_quota(f"lab{turn}", 1, 1)
            self.add_pod(f"greedy{turn}", cpu=2, labels={f"{QUOTA}name": f"lab{turn}"})
            self.assertEqual([self.node_of(f"gang{turn}-1"), self.node_of(f"co{turn}")], ["n1", "n1"])
            self.waits(f"greedy{turn}", "Insufficient quotas")
            wait_until("federation is on", lambda: "scheduling-manager" in actors_of(troupe))
            wait_until("it has a heartbeat",
                       lambda: self.exists("/apis/scheduling.godel.kubewharf.io/v1alpha1/schedulers/one"))

            self.kubectl("delete", "crd", "--all")
            wait_until("federation is off", lambda: "scheduling-manager" not in actors_of(troupe))
            self.assertEqual(self.node_of(f"greedy{turn}"), "n1")
        self.assertNotIn("ended unexpectedly", troupe.log())

    def test_each_feature_stands_back_while_the_system_that_it_replaces_holds_its_lease(self):
        self.install_crds("volcano", "koordinator")
        members.install(self.plane, self.binary)
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        leases = []
        for space, name in (("default", "volcano"), ("default", "koord-scheduler"),
                            (members.SYSTEM, "kubefed-controller-manager")):
            path = f"/apis/coordination.k8s.io/v1/namespaces/{space}/leases"
            self.call("POST", path, {"metadata": {"name": name}, "spec": {
                "holderIdentity": "rival", "leaseDurationSeconds": 3600, "renewTime": now}})
            leases.append(f"{path}/{name}")
        self.add_node("n1")
        queue, quota = self.add_queue("team"), self.add_quota("lab", 1, 1)
        self.add_gang("gang", 1, "team")
        self.add_pod("tenant", labels={f"{QUOTA}name": "lab"})
        self.add_pod("plain")

        troupe = self.start()
        for rival in ("Volcano's scheduler", "Koordinator's scheduler", "KubeFed's controller manager"):
            troupe.logged(f"{rival} holds its Lease")
        self.assertEqual(self.node_of("plain"), "n1")
        for name in ("gang-0", "tenant"):
            self.waits(name, "troupe")
        self.assertEqual((self.bound(), queue(), quota().get("status")), (1, {}, None))
        self.assertNotIn("scheduling-manager", actors_of(troupe))

        for lease in leases:
            self.call("PATCH", lease, {"spec": {"holderIdentity": ""}})
        wait_until("troupe takes over", lambda: self.bound() == 3 and "scheduling-manager" in actors_of(troupe))
