"""The API server restarts, troupe is killed, and CRDs come and go."""

import json
from collections import Counter

import chart
from control_plane import wait_until
from harness import QUOTA, pod_object


def actors_of(troupe):
    return {actor["name"] for actor in json.loads(troupe.get("/api/v1/actors"))["actors"]}


class Upheavals(chart.Case):
    def test_nothing_is_lost_or_over_committed_through_kills_and_a_server_restart(self):
        self.install_crds("volcano", "koordinator")
        for index in range(30):
            self.add_node(f"n{index}", cpu=10)
        queue, quota = self.add_queue("team", capability={"cpu": "60"}), self.add_quota("lab", 40, 40)
        for index in range(15):
            self.add_gang(f"gang{index}", 5, "team")
        self.add_pods([pod_object(f"lab-{index}", labels={f"{QUOTA}name": "lab"}) for index in range(60)])
        self.add_pods([pod_object(f"plain-{index}") for index in range(220)])

        # Under a service account, since a restarting server never forbids an administrator anything.
        self.install("--set", "replicas=1,config.leaderElection.leaderElect=false,config.clientConnection.qps=30,"
                     "config.clientConnection.burst=5,config.profiles[0].schedulerName=default-scheduler")
        for goal in (25, 65, 105, 145):
            troupe = self.run_as_pod()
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
            wait_until("troupe has seen the quota", lambda: troupe.get(f"/api/v1/quotas/lab{turn}"))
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
