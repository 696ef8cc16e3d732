"""The web page and the report of a replay, in a browser."""

import http.server
import json
import os
import re
import shutil
import subprocess
import threading
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import quote

import harness
from browser import ENTER, TAB, Browser
from control_plane import node_object, wait_until

QUEUES, QUOTAS, BACKFILL, NODE, RACKS, GPUS = (
    str(Path(__file__).parents[2] / "docs" / "examples" / f"{name}.yaml")
    for name in ("queues", "quota", "backfill", "gpu-node", "racks", "gpus"))
MARKUP = "<img id=injected src=x>"
GPU = "nvidia.com/gpu"
JOB_NAMES = "#jobs td.name > div > a"


def gpu_node(name, gpus=8, labels=None, **spec):
    return node_object(name, "64", labels=labels, extra={GPU: str(gpus)}) | {
        "apiVersion": "v1", "kind": "Node", "spec": spec}


def gpu_pod(name, gpus=1, queue=None, **spec):
    annotations = {"scheduling.volcano.sh/queue-name": queue} if queue else {}
    return harness.pod_object(name, limits={GPU: str(gpus)}, annotations=annotations, **spec) | {
        "apiVersion": "v1", "kind": "Pod"}


def queue_object(name, **spec):
    return {"apiVersion": harness.VOLCANO, "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def list_of(objects):
    return {"apiVersion": "v1", "kind": "List", "items": list(objects)}


class PodProxy(http.server.BaseHTTPRequestHandler):
    """Stands in for the API server's proxy to pods, which dials no loopback address. It drops Authorization too."""

    def do_GET(self):
        pod, path = re.fullmatch(r"/api/v1/namespaces/troupe/pods/(.*?):http/proxy(/.*)", self.path).groups()
        headers = {name: value for name, value in self.headers.items() if name not in ("Authorization", "Host")}
        try:
            reply = harness.DIRECT.open(urllib.request.Request(f"http://{self.server.pods[pod]}{path}", None, headers))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(reply.read())

    def log_message(self, *_):
        """Keeps the tests' output clean."""


class Page(harness.Case):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("chromedriver") and os.environ.get("CI") != "true":
            raise unittest.SkipTest("it needs chromium and chromedriver")
        cls.browser = Browser(cls.plane)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.open("about:blank")
        self.assertEqual(self.browser.errors(), [])

    def write(self, text):
        path = self.plane.folder / f"page-{next(harness.NUMBERS)}.yaml"
        path.write_text(text)
        return str(path)

    def serve_objects(self, *objects, beside=()):
        files = [*beside, self.write(json.dumps(list_of(objects)))]
        return self.serve(*(f"--filename={each}" for each in files)).ready()

    def add(self, troupe, *objects):
        self.assertEqual(troupe.send("POST", "/api/v1/import", list_of(objects)), (200, ""))

    def visit(self, troupe, address=""):
        self.browser.open(f"http://{troupe.address}/#/{address}")
        return self.browser

    def test_jobs_link_to_why_they_wait_and_the_explanation_follows_the_cluster(self):
        troupe = self.serve("-f", QUEUES).ready()
        browser = self.visit(troupe)
        browser.lists("#totals b", ["1", "0", "2", "0"])
        browser.follow("evaluate")
        browser.shows("#why", "queue product holds 4 of its capability of 4")
        browser.shows("#why", "Place in line 1 of 1")
        browser.shows("#changes", "raise the capability of queue product by 2 nvidia.com/gpu")
        browser.lists("#members .badge", ["Waiting", "Waiting"])
        self.assertEqual(browser.fragment(), "#/jobs/default/job/evaluate")

        browser.call("/permissions", {"descriptor": {"name": "clipboard-read"}, "state": "granted"})
        browser.click("#changes button")
        browser.shows("#changes button", "Copied")
        self.assertRegex(browser.run("return navigator.clipboard.readText()"), "^kubectl patch .*product.*capability")

        self.add(troupe, queue_object("product", weight=1, capability={GPU: 6}))
        browser.lists("#members .badge", ["Running", "Running"])
        browser.lists("#why, #changes", [])
        browser.shows("#scores", "Chosen")

        self.visit(troupe, "jobs/default/job/gone").shows("#notice", "It may have been deleted")

    def test_a_job_has_its_expected_start_its_span_and_the_nodes_that_are_ruled_out(self):
        undated = self.write(re.sub(r',? *creationTimestamp: ".*?"', "", Path(BACKFILL).read_text()))
        browser = self.visit(self.serve("-f", undated).ready())
        browser.shows("#jobs", "Expected in about 12 h, when default/sweep ends")
        browser.follow("pretrain")
        browser.shows("#why", "by time limits")
        browser.shows("#refusals", f"Insufficient {GPU}")

        troupe = self.serve("-f", RACKS).ready()
        self.visit(troupe, "jobs/default/job/small").shows("#job", "1 × example.com/rack")
        self.visit(troupe, "jobs/default/job/wide").shows("#domains", "east/r1 3 members")

    def test_every_waiting_job_is_counted_and_can_be_found(self):
        gated = gpu_pod("gated", schedulingGates=[{"name": "example.com/data"}])
        troupe = self.serve_objects(gated, *(gpu_pod(f"sweep-{index:03}") for index in range(230)))
        browser = self.visit(troupe)
        browser.shows("#totals", "231 waiting")
        browser.follow("Job")
        browser.click("[name=last]")
        browser.lists(".pager span", ["201–231 of 231"])
        self.assertEqual(browser.fragment(), "#/jobs?sort=name&page=5")
        browser.call("/refresh", {})
        browser.lists(JOB_NAMES, [f"sweep-{index}" for index in range(199, 230)])

        browser.type("[name=q]", "GATE")
        browser.lists(JOB_NAMES, ["gated"])
        browser.type("[name=namespace]", "elsewhere" + ENTER)
        browser.shows("#jobs", "Nothing matches these filters.")
        browser.call("/back", {})
        browser.lists(JOB_NAMES, ["gated"])
        self.assertEqual([browser.value("[name=q]"), browser.value("[name=namespace]")], ["GATE", ""])

    def test_all_of_many_changes_are_shown(self):
        scarce = {f"example.com/part-{index}": "1" for index in range(12)}
        greedy = gpu_pod("greedy", queue="small")
        greedy["spec"]["containers"][0]["resources"]["limits"] |= scarce
        node = gpu_node("n", taints=[{"key": key, "effect": "NoSchedule"} for key in scarce])
        node["status"]["capacity"] |= scarce
        troupe = self.serve_objects(node, queue_object("small", capability=dict.fromkeys(scarce, "0")), greedy)
        changes = json.loads(troupe.get("/api/v1/explain/default/pod/greedy"))["changes"]
        self.assertGreater(len(changes), 8)
        self.visit(troupe, "jobs/default/pod/greedy").lists("#changes li code", [each["command"] for each in changes])

    def test_queues_and_quotas_show_use_against_share_and_over_time(self):
        browser = self.visit(self.serve("-f", QUEUES).ready(), "queues")
        browser.shows("#shares tr", f"product 1 1 4 of 4 {GPU}, at most 4")
        browser.follow("product")
        browser.lists(JOB_NAMES, ["evaluate", "tune"])
        plot = browser.find("#history svg")
        wait_until("the plot is current", lambda: "now 4 of a share of 4" in browser.call(f"{plot}/computedlabel"))

        self.visit(self.serve("-f", QUOTAS).ready(), "quotas")
        browser.lists("#shares td.name", ["shop", "batch", "web"])
        browser.follow("batch")
        browser.shows("#resources tr", "cpu 8 10 8 12")
        browser.follow("shop")
        browser.shows("#share", "Children batch, web")

    def test_the_map_shows_each_gpu_and_what_runs_on_a_node(self):
        model = {"nvidia.com/gpu.product": "H100"}
        troupe = self.serve_objects(gpu_node("drained", 2, model, unschedulable=True), beside=[GPUS])
        browser = self.visit(troupe, "nodes")
        browser.lists("#totals b", ["0.25", "0", "2", "2"])
        browser.shows(".legend", "Free GPU Partly free In use Idle, but the node is cordoned")
        cells = browser.run("""return [...document.querySelectorAll("#map .gpu")].map(
            (cell) => [cell.className, cell.style.getPropertyValue("--part")])""")
        self.assertCountEqual(cells, [["gpu taken", "100%"], ["gpu", "75%"], *[["gpu unusable", "0%"]] * 2])
        browser.click("[name=model] [value=H100]")
        browser.lists("#map li", ["drained Cordoned"])
        browser.follow("Clear filters")
        browser.click("[name=free]")
        browser.click("[name=as]")
        browser.lists("#nodes td.name", ["gpu-1"])
        browser.follow("gpu-1")
        browser.lists("#pods td.name", ["half", "quarter", "whole"])
        browser.shows("#gpus", "0.25 of 2 GPUs free")

        self.visit(self.serve("-f", RACKS).ready(), "nodes")
        browser.lists("#map h2", ["east/r1", "east/r2", "east/r3"])
        browser.follow("east/r1")
        browser.lists("#map li", ["gpu-1", "gpu-2", "gpu-3"])

    def test_evictions_say_who_for_whom_and_why(self):
        urgent = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"},
                  "value": 1000}
        troupe = self.serve_objects(gpu_node("n"), urgent, gpu_pod("patient", 8, terminationGracePeriodSeconds=0))
        browser = self.visit(troupe, "evictions")
        browser.shows("#evictions", "troupe has evicted no pod")
        self.add(troupe, gpu_pod("hasty", 8, priorityClassName="urgent"))
        browser.shows("#evictions tr", "patient pod patient in default")
        browser.lists("#evictions .badge", ["preempt"])
        browser.shows("[data-title='Work lost']", "GPU hours")
        browser.follow("hasty")
        browser.shows("#job", "Running")

    def test_saving_names_what_needs_a_restart_and_a_second_tab_keeps_its_edit(self):
        troupe = self.serve("-f", QUEUES).ready()
        second_edit = "profiles: [{schedulerName: second}]"
        browser = self.visit(troupe, "config")
        browser.shows("#actors", "queue/research")
        browser.shows("#instances", "(leader)")
        browser.type("#config", second_edit)
        second = browser.new_tab()

        self.visit(troupe, "config")
        browser.type("#config", "profiles: [{schedulerName: twin}, {schedulerName: twin}]")
        browser.click("#save")
        browser.shows("#result", "profiles[1].schedulerName")
        browser.type("#config", "{parallelism: 3, profiles: [{schedulerName: first}]}")
        browser.click("#save")
        browser.shows("#result", "These need a restart, and are not saved: parallelism.")
        browser.call("/window", method="DELETE")

        browser.switch_to(second)
        browser.click("#save")
        browser.shows("#result", "someone else changed the config first")
        browser.shows("#conflict pre", "schedulerName: first")
        self.assertEqual(browser.value("#config"), second_edit)
        self.assertIn('"first"', troupe.get("/api/v1/schedulerconfiguration"))
        browser.click("#overwrite")
        browser.shows("#result", "Saved, and in force.")
        self.assertIn('"second"', troupe.get("/api/v1/schedulerconfiguration"))

    def test_figures_are_marked_as_old_while_troupe_is_away(self):
        troupe = self.serve("-f", QUEUES).ready()
        browser = self.visit(troupe, "jobs?sort=name")
        browser.lists(JOB_NAMES, ["evaluate", "pretrain", "tune"])
        troupe.kill()
        browser.shows("#notice", "troupe does not answer. This page keeps trying. The figures below are old.")
        browser.shows("#updated", f"Old, from {browser.texts('#notice time')[0]}")
        browser.lists(f".old {JOB_NAMES}", ["evaluate", "pretrain", "tune"])

        again = self.plane.launch([self.binary, "simulate", "--serve", "-f", RACKS, "--listen", troupe.address],
                                  self.plane.folder / "again.log")
        self.addCleanup(again.kill)
        browser.lists(JOB_NAMES, ["small", "wide"])
        self.assertEqual(browser.texts("#notice, .old"), [""])

    def test_a_standby_shows_the_way_to_the_leader_and_carries_on_when_it_leads(self):
        election = {"resourceName": self.namespace, "retryPeriod": "200ms"}
        leader = self.start("--instance-name=first", leaderElection=election)
        leader.logged("scheduling on")
        standby = self.start("--instance-name=second", leaderElection=election).ready()
        proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), PodProxy)
        proxy.pods = {"first": leader.address, "second": standby.address}
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)

        browser, pods = self.browser, f"http://127.0.0.1:{proxy.server_port}/api/v1/namespaces/troupe/pods"
        browser.open(f"{pods}/second:http/proxy/#/evictions")
        browser.follow("Open the leader's page")
        browser.shows("#evictions", "troupe has evicted no pod")
        self.assertEqual(browser.call("/url"), f"{pods}/first:http/proxy/#/evictions")

        self.visit(standby)
        browser.shows("#notice", "second, is a standby. Only the leader shows the cluster. The leader is first.")
        browser.lists("#notice code", ["kubectl troupe page"])
        leader.process.terminate()
        browser.find("#jobs")
        self.assertEqual(browser.texts("#notice"), [""])

    def test_a_wrong_token_can_be_entered_again(self):
        browser = self.visit(self.serve("-f", QUEUES, "--token-file", self.write("open-sesame")).ready(), "queues")
        browser.shows("#sign-in", "kubectl create token")
        self.assertEqual(browser.texts("#sign-in .bad"), [])
        browser.type("[name=token]", "“open sesame”" + ENTER)
        browser.shows("#sign-in .bad", "A token has no spaces")
        browser.type("[name=token]", "open-barley" + ENTER)
        wait_until("troupe refuses it", lambda: "no spaces" not in browser.texts("#sign-in .bad")[0])
        browser.shows("#sign-in .bad", "That token was not accepted.")
        browser.type("[name=token]", "open-sesame" + ENTER)
        browser.shows("#shares", "research")
        browser.click("#account button")
        browser.lists("h1, #view", ["Sign in"])

    def test_a_researcher_signs_in_with_their_own_token_and_is_offered_only_what_they_may_see(self):
        here = f"--namespace={self.namespace}"
        self.kubectl("create", "serviceaccount", "ada", here)
        self.kubectl("create", "role", "reader", "--verb=list", "--resource=pods", here)
        self.kubectl("create", "rolebinding", "ada", "--role=reader", f"--serviceaccount={self.namespace}:ada", here)
        self.add_node("n")
        self.add_pod("mine")
        self.add_pod("large", 64)
        browser = self.visit(self.start("--token-file", self.write("open-sesame")).ready())
        browser.type("[name=token]", self.kubectl("create", "token", "ada", here).strip() + ENTER)
        browser.shows("#account", f"system:serviceaccount:{self.namespace}:ada")
        browser.lists("header nav a", ["Jobs", "Queues", "Quotas", "Evictions"])
        browser.follow("large")
        browser.lists("#refusals th", ["Reason", "Nodes"])
        browser.call("/back", {})
        browser.follow("mine")
        browser.lists("#members [data-title=Node]", ["n"])
        self.assertEqual(browser.texts("a[href*=nodes]"), [])
        browser.run("location.hash = '#/config'")
        browser.shows("#notice", "Your Kubernetes rights do not cover this view.")

    def test_a_hidden_tab_asks_nothing(self):
        troupe = self.serve("-f", QUEUES).ready()
        browser = self.visit(troupe)
        browser.find("#jobs")
        browser.run("""const fetchAsUsual = fetch;
                       window.seen = [];
                       window.fetch = (url, options) => {
                         if (url.endsWith("viewer")) seen.push(`asks while ${document.visibilityState}`);
                         return fetchAsUsual(url, options);
                       };
                       addEventListener("visibilitychange", () => seen.push(document.visibilityState), true);""")
        hidden = browser.new_tab()
        # Two refreshes here take longer than the hidden tab's wait for its next one.
        self.visit(troupe).find("#jobs")
        for waiting in (2, 3):
            self.add(troupe, gpu_pod(f"large-{waiting}", 64))
            browser.shows("#totals", f"{waiting} waiting")
        browser.call("/window", method="DELETE")
        browser.switch_to(hidden)
        browser.shows("#totals", "3 waiting")
        seen = browser.run("return seen")
        self.assertEqual(seen[seen.index("hidden"):][:3], ["hidden", "visible", "asks while visible"])

    def test_a_refresh_keeps_focus_selection_typed_text_and_scroll(self):
        troupe = self.serve_objects(*(gpu_pod(f"sweep-{index:02}") for index in range(40)))
        browser = self.visit(troupe, "jobs?sort=name")
        browser.click("[name=q]")
        browser.press(TAB, "t", "e")
        self.add(troupe, gpu_pod("a-newcomer"))
        browser.shows("#totals", "41 waiting")
        browser.press("a", "m")
        self.assertEqual(browser.value("[name=namespace]"), "team")

        browser.call("/refresh", {})
        browser.find("#jobs")
        browser.run("""const link = document.querySelector("a[href$='sweep-30']");
                       getSelection().selectAllChildren(link);
                       link.focus();""")
        place = "return [document.activeElement.text, String(getSelection()), " \
                "Math.round(document.activeElement.getBoundingClientRect().top / 10), scrollY > 0]"
        before = browser.run(place)
        self.add(troupe, gpu_pod("another"))
        browser.shows("#totals", "42 waiting")
        self.assertEqual(browser.run(place), ["sweep-30", "sweep-30", before[2], True])
        browser.press(ENTER)
        browser.lists("h1:focus", ["pod/sweep-30"])

    def test_hostile_names_stay_text_and_every_view_fits_a_phone_and_labels_its_controls(self):
        long_name = "x" * 63
        odd_queue = f"{MARKUP}/?#%"
        troupe = self.serve_objects(
            gpu_node(long_name, labels={"nvidia.com/gpu.product": long_name}), gpu_pod(long_name, nodeName=long_name),
            gpu_pod("odd", queue=odd_queue), queue_object(long_name), beside=[QUEUES, QUOTAS])
        browser = self.browser
        browser.devtools("Emulation.setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=1, mobile=False)
        self.addCleanup(browser.devtools, "Emulation.clearDeviceMetricsOverride")
        self.visit(troupe)
        views = {"jobs": odd_queue, "jobs/default/pod/odd": odd_queue, "jobs/default/job/evaluate": "kubectl",
                 f"jobs/default/pod/{long_name}": "Best nodes", "queues": odd_queue, "queues/product": "Over time",
                 f"queues/{quote(odd_queue, safe='')}": "Not found", "quotas": "shop", "quotas/web": "Runtime",
                 "nodes": "Free GPUs by model", "nodes?as=table": "GPUs free", f"nodes/{long_name}": "What runs here",
                 f"evictions?cause=preempt&q={quote(MARKUP)}": "Nothing matches", "config": "Actors"}
        for address, text in views.items():
            with self.subTest(address):
                browser.run("location.hash = arguments[0]", f"#/{address}")
                browser.shows("#view", text)
                faults = browser.run("""
                    const all = (selector) => [...document.querySelectorAll(selector)];
                    const isCut = (each) => each.getBoundingClientRect().right > document.body.clientWidth;
                    const isUnlabelled = (each) => !each.labels.length && !each.hasAttribute("aria-labelledby");
                    const loaded = performance.getEntriesByType("resource").map(({name}) => name);
                    return [...all("img"), ...all("body *").filter(isCut),
                            ...all("input, select, textarea").filter(isUnlabelled)].map((each) => each.outerHTML)
                        .concat(loaded.filter((url) => !url.startsWith(`${location.origin}/api/v1/`)));""")
                self.assertEqual(faults, [])

    def test_the_report_of_a_replay_has_its_plots_and_loads_nothing(self):
        browser = self.browser
        hostile, report = self.plane.folder / "hostile-job.json", self.plane.folder / "report.html"
        hostile.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a"}]},
            "metadata": {"name": "odd", "annotations": {"scheduling.volcano.sh/queue-name": MARKUP}}}))
        subprocess.run([self.binary, "replay", "-f", BACKFILL, "-f", hostile, "--with", NODE, "--report", report],
                       check=True, stdout=subprocess.DEVNULL)
        browser.open(report.as_uri())
        browser.shows("#figures", "WITH THE CHANGE")
        browser.shows("#figures", f"QUEUE {MARKUP}")
        seen = browser.run("""
            const drawn = (plot) => [...plot.querySelectorAll("polyline, rect")].filter((m) => m.getBBox().height > 1);
            return [performance.getEntriesByType("resource").length, document.querySelectorAll("img, script").length,
                    [...document.querySelectorAll("svg")].map((plot) => [plot.ariaLabel, drawn(plot).length])];""")
        self.assertEqual(seen, [0, 0, [["Use of nvidia.com/gpu", 2], ["Jobs waiting", 2],
                                       ["Mean wait, by pods in the job", 3]]])
