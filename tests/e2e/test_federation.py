"""A host and real member API servers."""

import json
import os
from contextlib import suppress
from pathlib import Path

import harness
import members
from api_client import RequestFailed
from control_plane import ADMIN, NOBODY, ControlPlane, wait_until

EXAMPLE = str(Path(__file__).parents[2] / "docs" / "examples" / "federation.yaml")
COPY = "/apis/apps/v1/namespaces/shop/deployments/web"
TARGET = "/apis/types.kubefed.io/v1beta1/namespaces/shop/federateddeployments/web"


def copy_in(member):
    with suppress(RequestFailed):
        return member.call("GET", COPY)
    return {"spec": {"replicas": None}}


def watches_of(plane, resource):
    return sum(int(line.split()[-1]) for line in plane.call("GET", "/metrics").splitlines()
               if line.startswith("apiserver_longrunning_requests{") and f'resource="{resource}"' in line)


class Federation(harness.Case):
    def setUp(self):
        # Finalizers and a namespace that cannot be removed are left behind, so each test has its own host.
        self.plane = self.enterContext(ControlPlane())
        super().setUp()
        members.install(self.plane, self.binary)

    def add_member(self, name):
        member = self.enterContext(ControlPlane())
        members.register(self.plane, name, member)
        return member

    def test_replicas_leave_a_dead_member_and_come_back(self):
        def settles(*expected):
            wait_until(f"the members hold {expected}",
                       lambda: all(copy_in(member)["spec"]["replicas"] == count for member, count in expected))

        first, second = self.add_member("member-1"), self.add_member("member-2")
        troupe = self.start().ready()
        self.kubectl("apply", "-f", EXAMPLE)
        settles((first, 60), (second, 30))
        uid = copy_in(second)["metadata"]["uid"]

        second.kill_api_server()
        settles((first, 90))
        self.add_node("n1")
        self.add_pod("unhindered")
        self.assertEqual(self.node_of("unhindered"), "n1")
        second.start_api_server()
        settles((first, 60), (second, 30))
        self.assertEqual(copy_in(second)["metadata"]["uid"], uid)

        secret = f"/api/v1/namespaces/{members.SYSTEM}/secrets/member-1"
        self.call("PUT", secret, members.secret_of("member-1", first.token(NOBODY)))
        wait_until("the weaker token is in use", lambda: "RetrievalFailed" in json.dumps(self.call("GET", TARGET)))
        self.call("PUT", secret, members.secret_of("member-1", first.token(ADMIN)))
        self.call("DELETE", TARGET)
        wait_until("the finalizer has gone", lambda: not self.exists(TARGET))
        settles((first, None), (second, None))

        said = troupe.log() + json.dumps(self.call("GET", "/api/v1/events")) + troupe.get("/api/v1/actors")
        for member in (first, second):
            self.assertNotIn(member.token(ADMIN), said)

    def test_a_type_config_turned_on_and_off_leaves_nothing_behind(self):
        def actors():
            return {actor["name"] for actor in json.loads(troupe.get("/api/v1/actors"))["actors"]}

        def turn(name, state):
            self.call("PATCH", f"{members.CORE}/federatedtypeconfigs/{name}", {"spec": {"propagation": state}})

        def living():
            return next(int(line.split()[1]) for line in troupe.get("/metrics").splitlines()
                        if line.startswith("troupe_actors "))

        def holdings():
            return (living(), len(os.listdir(f"/proc/{troupe.process.pid}/task")),
                    watches_of(self.plane, "federateddeployments"), watches_of(member, "deployments"),
                    watches_of(self.plane, "replicaschedulingpreferences"))

        def files():
            return len(os.listdir(f"/proc/{troupe.process.pid}/fd"))

        member = self.add_member("member-1")
        for name in ("deployments.apps", "replicasets.apps"):
            turn(name, "Disabled")
        troupe = self.start().ready()
        troupe.logged("member member-1 is ready")
        names, before, files_before = actors(), holdings(), files()
        for _ in range(200):
            turn("deployments.apps", "Enabled")
            wait_until("the plugin runs", lambda: {"FederatedDeployment", "ReplicaSchedulingPreference"} <= actors())
            turn("deployments.apps", "Disabled")
            wait_until("it has stopped", lambda: actors() == names)
        wait_until("its actors and watches have gone", lambda: all(a <= b for a, b in zip(holdings(), before)))
        # A probe or a status write may have opened a connection that is kept for use again.
        wait_until("its sockets have gone", lambda: files() <= files_before + 2)
