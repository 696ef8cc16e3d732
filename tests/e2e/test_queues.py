"""Queues and gangs, on troupe's own CRDs."""

import harness
from control_plane import node_object, wait_until


class Queues(harness.Case):
    def test_crds_that_come_later_bring_gangs_and_commands(self):
        self.add_node("n1", cpu=2)
        troupe = self.start()
        troupe.logged("scheduling on")
        self.install_crds("volcano")
        self.add_queue("org")
        team = self.add_queue("team", parent="org", capability={"cpu": "3"})
        gang = self.add_gang("first", 3, "team")
        self.assertEqual(self.waits("first-2", "Insufficient cpu")["reason"], "Unschedulable")
        self.assertNotIn("nodeName", self.pod("first-0")["spec"])

        self.add_node("n2")
        wait_until("the gang runs", lambda: gang().get("phase") == "Running")
        wait_until("the queue counts it", lambda: team().get("allocated", {}).get("cpu") == "3")
        self.add_gang("second", 1, "team")
        self.assertEqual(self.waits("second-0", "quota insufficient: cpu")["reason"], "WaitingForQueue")
        self.assertRegex(self.troupe("queue", "list"), r"\n    team +Open +1 +1 +1 +100% +cpu=3 ")

        self.assertEqual(self.troupe("queue", "close", "org"), "queue org is Closed\n")
        self.waits("second-0", "queue team is Closing")
        self.troupe("queue", "open", "org")
        wait_until("the child opens", lambda: team()["state"] == "Open")

    def test_the_list_counts_lone_pods_and_prints_gpus_as_a_number(self):
        self.install_crds("volcano")
        self.call("POST", "/api/v1/nodes", node_object("n1", "4", extra={"nvidia.com/gpu": "2048"}))
        self.add_queue("default")
        self.add_pod("lone", limits={"nvidia.com/gpu": "1024"}, nodeName="n1", schedulerName="troupe")
        self.assertRegex(self.troupe("queue", "list"), r"\n  default +Open .*nvidia.com/gpu=1024\b")

    def test_queues_work_without_the_command_crd(self):
        self.install_crds("volcano")
        self.remove_crd("commands.bus.volcano.sh")
        self.add_node("n1")
        self.add_queue("team")
        self.start()
        self.assertEqual(self.troupe("queue", "close", "team"), "queue team is Closed\n")
        self.add_gang("job", 2, "team")
        self.waits("job-0", "queue team is Closed")
        self.troupe("queue", "open", "team")
        self.assertEqual(self.node_of("job-1"), "n1")

    def test_a_pod_that_passes_on_a_limit_is_marked_and_past_use_is_kept_on_the_queue(self):
        self.install_crds("volcano")
        for node in ("n1", "n2"):
            self.add_node(node, cpu=1)
        self.add_queue("org")
        self.add_queue("team", parent="org")
        self.kubectl("annotate", "queue", "org", "troupe/usage-half-life=24h", "volcano.sh/sla-waiting-time=0s")
        in_team = {"scheduling.volcano.sh/queue-name": "team"}
        self.add_pod("old", annotations=in_team, nodeName="n1", activeDeadlineSeconds=7200)
        self.add_gang("big", 2, "team")
        troupe = self.start()
        self.waits("big-0", "only 1 of the 2")
        self.assertIn(f"Expected in about 2 h, when {self.namespace}/old ends",
                      troupe.explain("-n", self.namespace, "podgroup/big"))

        self.add_pod("long", annotations=in_team | {"troupe/time-limit": "3h"})
        self.waits("long", "room is reserved")
        self.add_pod("short", annotations=in_team | {"troupe/time-limit": "1h"})
        self.assertEqual(self.node_of("short"), "n2")
        self.assertEqual(self.pod("short")["metadata"]["annotations"]["troupe/backfilled"], "true")
        wait_until("the use is kept", lambda: "troupe/decayed-use" in self.kubectl("get", "queue", "team", "-ojson"))
