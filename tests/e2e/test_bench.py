"""The load harness, on small loads."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

import checks
import harness
import live
import loads
from clusters import NAMESPACE
from control_plane import wait_until
from report import Result


class Checks(unittest.TestCase):
    def test_each_kind_of_fault_is_found(self):
        def faults(name, node_of):
            load = loads.LOADS[name](50, 100)
            return " ".join(checks.faults(load, [(f"pod-{i}", f"{loads.NAME}-{node_of(i)}") for i in range(100)]))

        self.assertEqual(faults("spread", lambda index: index % 50), "")
        self.assertIn("not spread evenly", faults("spread", lambda index: index % 10 * 5))
        self.assertIn("over its cpu", faults("plain", lambda index: 0))
        self.assertIn("with a pod of its app", faults("anti-affinity", lambda index: index % 49))
        self.assertIn("does not select", faults("unlike", lambda index: (index + 1) % 48))
        self.assertIn("over its max", faults("quota", lambda index: index % 50))
        self.assertIn("over its cpu", faults("preemption", lambda index: index % 50))
        self.assertEqual(checks.faults(loads.gangs(50, 100), []), ["0 pods were placed, not 100"])


class Results(unittest.TestCase):
    def test_a_run_that_fails_does_not_cost_the_earlier_ones(self):
        def compare(name, *_):
            yield Result(name, "troupe", 50, 1, 1, 1)
            raise TimeoutError("it is stuck")

        with (tempfile.TemporaryDirectory() as out, mock.patch.object(live, "compare", compare),
              mock.patch.object(sys, "argv", ["live.py", "troupe", "--nodes=50", "--pods=50", "--out", out]),
              contextlib.redirect_stdout(io.StringIO()) as table, contextlib.redirect_stderr(io.StringIO())):
            with self.assertRaisesRegex(SystemExit, "it is stuck"):
                live.main()
            self.assertIn("plain", table.getvalue())
            self.assertEqual([each["bound"] for each in json.loads(Path(out, "results.json").read_text())], [50])


class Harness(harness.Case):
    def test_on_a_given_cluster_it_leaves_other_objects_alone_and_none_of_its_own(self):
        def finish_namespace():
            """As the controller manager would."""
            wait_until("it is deleted", lambda: self.exists(NAMESPACE)
                       and self.call("GET", NAMESPACE)["status"]["phase"] == "Terminating")
            self.call("PUT", f"{NAMESPACE}/finalize", self.call("GET", NAMESPACE) | {"spec": {}})

        self.add_node("real")
        self.add_pod("waits")
        threading.Thread(target=finish_namespace, daemon=True).start()
        out = self.plane.folder / self.namespace
        subprocess.run([sys.executable, live.__file__, self.binary, "--kubeconfig", self.plane.kubeconfig(),
                        "--out", out, "--scheduler=troupe", "--load=preemption", "--nodes=50", "--pods=50"],
                       check=True, stdout=subprocess.DEVNULL)
        [result] = json.loads((out / "results.json").read_text())
        self.assertEqual((result["bound"], result["faults"]), (50, []))
        self.assertEqual(self.kubectl("get", "nodes,pods", "-A", "-oname").split(), ["node/real", "pod/waits"])
        self.assertEqual(self.places(), {"waits": None})
