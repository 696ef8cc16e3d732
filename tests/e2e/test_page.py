"""The web page and the report of a replay, in a browser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import harness
from browser import Browser
from control_plane import wait_until

EXAMPLE = str(Path(__file__).parents[2] / "docs" / "examples" / "queues.yaml")
BACKFILL, NODE = (str(Path(EXAMPLE).with_name(name)) for name in ("backfill.yaml", "gpu-node.yaml"))
MARKUP = "<img id=injected src=x>"


class Page(harness.Case):
    def open_browser(self):
        if not shutil.which("chromedriver") and os.environ.get("CI") != "true":
            self.skipTest("it needs chromium and chromedriver")
        browser = Browser(self.plane)
        self.addCleanup(browser.close)
        return browser

    def test_it_says_when_a_gang_will_start(self):
        browser = self.open_browser()
        undated = self.plane.folder / "undated.yaml"
        undated.write_text(re.sub(r',? *creationTimestamp: ".*?"', "", Path(BACKFILL).read_text()))
        troupe = self.serve("-f", str(undated)).ready()
        browser.call("/url", {"url": f"http://{troupe.address}/"})
        browser.shows("#waiting", "expected in about 12 h, when default/sweep ends")
        browser.click("#waiting button[data-path*=pretrain]")
        browser.shows("#explanation", "by limits)")

    def test_the_report_of_a_replay_has_its_plots_and_loads_nothing(self):
        browser = self.open_browser()
        hostile, report = self.plane.folder / "hostile-job.json", self.plane.folder / "report.html"
        hostile.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a"}]},
            "metadata": {"name": "odd", "annotations": {"scheduling.volcano.sh/queue-name": MARKUP}}}))
        subprocess.run([self.binary, "replay", "-f", BACKFILL, "-f", hostile, "--with", NODE, "--report", report],
                       check=True, stdout=subprocess.DEVNULL)
        browser.call("/url", {"url": report.as_uri()})
        browser.shows("#figures", "WITH THE CHANGE")
        browser.shows("#figures", f"QUEUE {MARKUP}")
        seen = browser.call("/execute/sync", {"args": [], "script": """
            const drawn = (plot) => [...plot.querySelectorAll("polyline, rect")].filter((m) => m.getBBox().height > 1);
            return [performance.getEntriesByType("resource").length, document.querySelectorAll("img, script").length,
                    [...document.querySelectorAll("svg")].map((plot) => [plot.ariaLabel, drawn(plot).length])];"""})
        self.assertEqual(seen, [0, 0, [["Use of nvidia.com/gpu", 2], ["Jobs waiting", 2],
                                       ["Mean wait, by pods in the job", 3]]])

    def test_it_explains_a_gang_and_shows_a_refusal(self):
        browser = self.open_browser()
        hostile = self.plane.folder / "hostile.json"
        hostile.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a"}]},
            "metadata": {"name": "odd", "annotations": {"scheduling.volcano.sh/queue-name": MARKUP}}}))
        token = self.plane.folder / "page.token"
        token.write_text("open-sesame")
        troupe = self.serve("-f", EXAMPLE, "-f", str(hostile), "--token-file", str(token)).ready()

        browser.call("/url", {"url": f"http://{troupe.address}/"})
        browser.shows("#notice", "needs the bearer token")
        browser.type("#token", "open-sesame")
        browser.click("#login button")
        browser.shows("#waiting", "resource quota insufficient")
        browser.shows("#waiting", f"queue {MARKUP} not found")
        self.assertEqual(browser.call("/elements", {"using": "css selector", "value": "#injected"}), [])
        browser.shows("#queues", "4 of 4 nvidia.com/gpu")
        browser.shows("#actors", "queue/research")

        browser.click("#waiting button[data-path*=evaluate]")
        browser.shows("#explanation", "raise the capability of queue product by 2 nvidia.com/gpu")

        editor = browser.find("#config")
        wait_until("the config is shown", lambda: "profiles" in browser.call(f"{editor}/property/value"))
        browser.type("#config", "profiles: [{schedulerName: twin}, {schedulerName: twin}]")
        browser.click("#apply")
        browser.shows("#config-result", "profiles[1].schedulerName")
