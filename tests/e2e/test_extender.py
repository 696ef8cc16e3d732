"""A local extender, over TLS with a client certificate, through all four verbs and through failure."""

import json
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import harness
from control_plane import node_object, wait_until

SHARE = {"example.com/share": "1"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        verb, request = self.path.rpartition("/")[2], json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((verb, request))
        reply = json.dumps(self.server.verbs[verb](request)).encode()
        with suppress(OSError):  # troupe may have given up.
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    def log_message(self, *_):
        pass


class Extender(harness.Case):
    def setUp(self):
        super().setUp()
        certificate, key = (str(self.plane.folder / f"client.{ending}") for ending in ("crt", "key"))
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_cert_chain(certificate, key)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.server.calls = []
        self.server.verbs = {"filter": self.keep_sharing_nodes, "bind": self.bind, "preempt": self.spare_n2,
                             "score": lambda _: [{"host": "n3", "score": 10}]}
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.settings = {
            "urlPrefix": f"https://127.0.0.1:{self.server.server_port}/v1", "filterVerb": "filter", "weight": 1,
            "prioritizeVerb": "score", "preemptVerb": "preempt", "bindVerb": "bind", "httpTimeout": "60s",
            "tlsConfig": {"caFile": certificate, "certFile": certificate, "keyFile": key, "serverName": "client"},
            "managedResources": [{"name": name, "ignoredByScheduler": True} for name in SHARE]}
        self.nodes = {"n1": {}, "n2": {"shares": "yes"}, "n3": {"shares": "yes"}}
        for name, labels in self.nodes.items():
            self.add_node(name, **labels)

    @staticmethod
    def keep_sharing_nodes(request):
        return {"Nodes": {"items": [n for n in request["Nodes"]["items"] if "shares" in n["metadata"]["labels"]]}}

    @staticmethod
    def spare_n2(request):
        return {"NodeNameToMetaVictims": {
            "n3": {"Pods": [{"UID": pod["metadata"]["uid"]} for pod in request["NodeNameToVictims"]["n3"]["Pods"]]}}}

    def bind(self, request):
        self.call("POST", f"/api/v1/namespaces/{request['PodNamespace']}/pods/{request['PodName']}/binding", {
            "metadata": {"name": request["PodName"], "uid": request["PodUID"], "annotations": {"by": "extender"}},
            "target": {"name": request["Node"]}})
        return {}

    def verbs_called(self):
        return [verb for verb, _ in self.server.calls]

    def test_filters_scores_binds_and_preempts(self):
        self.add_priority_class("urgent", 10)
        for name in ("n1", "n2"):
            self.add_pod(f"on-{name}", nodeName=name)
        self.add_pod("first", limits=SHARE)
        self.start(extenders=[self.settings])
        self.assertEqual(self.node_of("first"), "n3")
        self.assertEqual(self.verbs_called(), ["filter", "score", "bind"])
        self.assertEqual(self.server.calls[0][1]["Pod"]["spec"]["containers"][0]["image"], "app:1")
        self.assertEqual(self.pod("first")["metadata"]["annotations"], {"by": "extender"})

        self.add_pod("urgent", cpu=4, limits=SHARE, priorityClassName="urgent")
        self.assertEqual(self.victim_condition("first")["status"], "True")
        self.remove_pod("first")
        self.assertEqual(self.node_of("urgent"), "n3")

    def test_a_hung_extender_delays_only_its_own_pods(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.server.verbs["filter"] = lambda request: released.wait() and self.keep_sharing_nodes(request)
        self.add_pod("managed", limits=SHARE)
        self.start(extenders=[self.settings])
        wait_until("the extender is asked", self.verbs_called)
        self.add_pod("plain")
        self.assertEqual(self.node_of("plain"), "n1")
        self.assertEqual(self.condition("managed"), {})
        released.set()
        self.assertEqual(self.node_of("managed"), "n3")

    def test_time_outs_and_errors_are_reported_and_tried_again(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.server.verbs |= {"filter": lambda request: released.wait() and self.keep_sharing_nodes(request),
                              "bind": lambda _: {"Error": "out of cards"}}
        self.add_pod("p", limits=SHARE)
        self.start(extenders=[self.settings | {"httpTimeout": "1s"}], podMaxBackoffSeconds=1)
        self.assertEqual(self.waits("p", "timed out")["reason"], "SchedulerError")
        released.set()
        self.waits("p", "out of cards")
        self.server.verbs["bind"] = self.bind
        self.assertEqual(self.node_of("p"), "n3")

    def test_simulate_asks_it_and_never_lets_it_bind(self):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
               "spec": {"containers": [{"name": "main", "resources": {"limits": SHARE}}]}}
        objects = [pod, *(node_object(name, "4", labels=labels) for name, labels in self.nodes.items())]
        command = [self.binary, "simulate", "-f", "-", "-o", "json", "--config",
                   self.write_config(extenders=[self.settings])]
        report = subprocess.run(command, input="\n".join(map(json.dumps, objects)), text=True, check=True,
                                capture_output=True).stdout
        self.assertEqual(json.loads(report)["pods"][0]["node"], "n3")
        self.assertEqual(self.verbs_called(), ["filter", "score"])
