"""Leaders, standbys and workers, as separate processes."""

import re
import signal
import socket
import subprocess
from collections import Counter, defaultdict

import harness
from control_plane import ADMIN, unused_ports, wait_until
from harness import pod_object
from relay import Relay

SCHEDULERS = "/apis/scheduling.godel.kubewharf.io/v1alpha1/schedulers"
NODES, SLOTS_A_NODE, GANG_SIZE = 50, 20, 5


def placed_by(troupe):
    lines = re.findall(r'^troupe_scheduler_proposals_total{result="accepted",scheduler="(.*)"} (.*)$',
                       troupe.get("/metrics"), re.MULTILINE)
    return {name for name, count in lines if float(count) > 0}


class Instances(harness.Case):
    def certificate(self, name, authority, host="IP:127.0.0.1,DNS:troupe"):
        """The flags for one that the authority has signed. All trust the authority `ours`."""
        def make(stem, *more):
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={stem}",
                            "-keyout", f"{stem}.key", "-out", f"{stem}.crt", *more],
                           cwd=folder, check=True, capture_output=True)

        folder = self.plane.folder / self.namespace
        folder.mkdir(exist_ok=True)
        for missing in {"ours", authority} - {path.stem for path in folder.iterdir()}:
            make(missing)
        make(name, "-CA", f"{authority}.crt", "-CAkey", f"{authority}.key", "-addext", f"subjectAltName={host}")
        trusted = folder / f"{name}.ca"
        trusted.write_text("".join((folder / f"{each}.crt").read_text() for each in {"ours", authority}))
        return [f"--instance-name={name}", f"--cluster-cert-file={folder / name}.crt",
                f"--cluster-key-file={folder / name}.key", f"--cluster-ca-file={trusted}"]

    def lead(self, name, port, *flags):
        election = {"resourceName": self.namespace, "leaseDuration": "4s", "renewDeadline": "3s",
                    "retryPeriod": "500ms"}
        return self.start(f"--cluster-listen=127.0.0.1:{port}", *self.certificate(name, "ours"), *flags,
                          leaderElection=election, clientConnection={"qps": 150, "burst": 10})

    def has_workers(self, troupe, *names):
        wait_until(f"the workers are {names}", lambda: troupe.status().get("workers") == list(names))

    def add_wave(self, wave):
        """200 pods: 50 in gangs, 40 that avoid each other, and plain ones."""
        apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"apart": str(wave)}}}]}}
        pods = [pod_object(f"apart{wave}-{index}", labels={"apart": str(wave)}, affinity=apart) for index in range(40)]
        for gang in (f"gang{wave}x{index}" for index in range(10)):
            self.add_custom(harness.VOLCANO, "PodGroup", gang, {"minMember": GANG_SIZE})
            pods += [pod_object(f"{gang}-{index}", annotations={"scheduling.k8s.io/group-name": gang})
                     for index in range(GANG_SIZE)]
        self.add_pods(pods + [pod_object(f"plain{wave}-{index}") for index in range(110)])

    def test_every_slot_is_filled_while_workers_and_leaders_fail(self):
        self.install_crds("volcano", "godel")
        for index in range(NODES):
            self.add_node(f"n{index}", cpu=SLOTS_A_NODE)
        ports = unused_ports(3)
        leaders = [self.lead("first", ports[0], "--remote-only")]
        leaders[0].logged("scheduling on")
        leaders.append(self.lead("second", ports[1], "--remote-only"))
        relays = [Relay(port) for port in ports]
        for relay in relays:
            self.addCleanup(relay.close)

        def work(name, addresses=tuple(f"127.0.0.1:{port}" for port in ports)):
            return self.start_worker("--join", ",".join(addresses), *self.certificate(name, "ours"))

        killed, frozen, _ = work("a"), work("b"), work("c", [relay.address for relay in relays])
        self.has_workers(leaders[0], "a", "b", "c")
        wait_until("the standby is known", lambda: leaders[0].status()["standbys"] == ["second"])
        printed = subprocess.run([self.binary, "status", "--server", leaders[0].address], check=True, text=True,
                                 stdout=subprocess.PIPE).stdout
        self.assertEqual(printed.split(), "ROLE NAME leader first standby second worker a worker b worker c".split())
        self.add_wave(0)
        wait_until("the first wave is bound", lambda: self.bound() == 200)
        self.assertEqual(placed_by(leaders[0]), {"a", "b", "c"})

        # Each failure is under way when a wave comes, or comes while its binds go out.
        frozen.process.send_signal(signal.SIGSTOP)
        relays[0].is_whole.clear()
        self.add_wave(1)
        killed.kill()
        wait_until("the leader goes on alone", lambda: self.bound() == 400)
        self.assertIn("pod-scheduler-0", placed_by(leaders[0]))
        frozen.process.send_signal(signal.SIGCONT)
        relays[0].is_whole.set()
        work("a")
        self.has_workers(leaders[0], "a", "b", "c")

        self.add_wave(2)
        leaders[0].kill()
        self.add_wave(3)
        wait_until("the standby takes over", lambda: self.bound() > 650)
        leaders.append(self.lead("third", ports[2], "--remote-only"))
        self.has_workers(leaders[2], "a", "b", "c")
        self.add_wave(4)
        leaders[1].process.send_signal(signal.SIGSTOP)
        self.add_wave(5)
        leaders[2].logged("leading as")
        leaders[1].process.send_signal(signal.SIGCONT)
        leaders[1].logged("standing by: third")
        wait_until("every slot is filled", lambda: self.bound() >= NODES * SLOTS_A_NODE)

        sets = defaultdict(list)
        places = self.places()
        for name, node in places.items():
            if node:
                sets[name.split("-")[0]].append(node)
        self.assertEqual(len(places), 1200)
        self.assertEqual(set(Counter(filter(None, places.values())).values()), {SLOTS_A_NODE})
        self.assertEqual({len(nodes) for name, nodes in sets.items() if name.startswith("gang")}, {GANG_SIZE})
        for nodes in (nodes for name, nodes in sets.items() if name.startswith("apart")):
            self.assertEqual(len(set(nodes)), len(nodes))

    def test_a_thawed_leader_starts_no_write(self):
        self.add_node("n1")
        troupe = self.lead("only", unused_ports(1)[0]).ready()
        troupe.logged("scheduling on")
        troupe.process.send_signal(signal.SIGSTOP)
        self.add_pod("p")
        self.call("PATCH", f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{self.namespace}",
                  {"spec": {"holderIdentity": "other", "leaseDurationSeconds": 4}})
        # It cannot lead before the frozen one's term has run out, and serves another name.
        witness = self.start(leaderElection={"resourceName": self.namespace}, profiles=[{"schedulerName": "other"}])
        witness.logged("leading as")
        troupe.process.send_signal(signal.SIGCONT)
        troupe.logged("standing by")
        self.assertEqual(self.places(), {"p": None})

    def test_strangers_neither_join_nor_hold_anything_up(self):
        self.add_node("n1")
        port = unused_ports(1)[0]
        join = f"--join=127.0.0.1:{port}"
        leader = self.lead("leader", port, "--remote-only").ready()
        foreign = self.start_worker(join, *self.certificate("foreign", "theirs"))
        leader.logged("its certificate is not accepted")
        foreign.logged("cannot join")
        self.start_worker(join, "--instance-name=plain").logged("wants TLS")

        silent = [socket.create_connection(("127.0.0.1", port), timeout=60) for _ in range(200)]
        self.start_worker(join, *self.certificate("good", "ours"))
        self.has_workers(leader, "good")
        self.add_pod("p")
        self.assertEqual(self.node_of("p"), "n1")
        for connection in silent:
            with connection:
                self.assertEqual(connection.recv(1), b"")

    def test_a_peer_of_the_right_ca_needs_the_right_name_too(self):
        ports = unused_ports(2)
        self.start(f"--cluster-listen=127.0.0.1:{ports[0]}", *self.certificate("misnamed", "ours", "DNS:other")).ready()
        self.start_worker(f"--join=127.0.0.1:{ports[0]}", *self.certificate("wary", "ours")).logged("mismatch")

        leader = self.lead("leader", ports[1], "--cluster-peer-name=troupe").ready()
        join = f"--join=127.0.0.1:{ports[1]}"
        self.start_worker(join, *self.certificate("stranger", "ours", "DNS:other"))
        leader.logged("mismatch")
        self.start_worker(join, *self.certificate("good", "ours"))
        self.has_workers(leader, "good")

    def test_bad_cluster_flags_are_refused_at_the_start(self):
        own, other = self.certificate("own", "ours"), self.certificate("other", "theirs")
        run = ["run", f"--kubeconfig={self.plane.kubeconfig(ADMIN)}", "--listen=127.0.0.1:0"]
        local = [*run, "--cluster-listen=127.0.0.1:0"]
        for arguments, cause in (([*run, "--cluster-listen=0.0.0.0:0"], "off loopback"),
                                 ([*local, own[1]], "go together"),
                                 ([*local, own[1], other[2], own[3]], "as its key"),
                                 ([*local, other[1], other[2], own[3]], "is not valid under"),
                                 ([*local, own[1], own[2], "--cluster-ca-file=missing"], "No such file"),
                                 ([*run, "--instance-name=My_Host"], "valid object name"),
                                 ([*run, "--heartbeat-interval=0s"], "--heartbeat-interval")):
            ended = subprocess.run([self.binary, *arguments], capture_output=True, text=True, timeout=60)
            self.assertEqual(ended.returncode, 2, ended.stderr)
            self.assertIn(cause, ended.stderr)

    def test_each_process_keeps_a_scheduler_object_until_it_stops(self):
        def renewed():
            return {each["metadata"]["name"] for each in self.call("GET", SCHEDULERS)["items"]
                    if each.get("status", {}).get("lastUpdateTime")}

        self.install_crds("godel")
        port = unused_ports(1)[0]
        processes = [self.start("--instance-name=leader", f"--cluster-listen=127.0.0.1:{port}"),
                     self.start_worker("--instance-name=worker", f"--join=127.0.0.1:{port}").ready()]
        wait_until("both have one", lambda: renewed() == {"leader", "worker"})
        self.assertEqual(processes[1].send("GET", "/api/v1/export")[0], 404)
        for troupe in processes:
            troupe.process.terminate()
            self.assertEqual(troupe.process.wait(), 0)
        self.assertEqual(renewed(), set())
