"""The web page, in a browser."""

import json
import os
import shutil
from pathlib import Path

import harness
from browser import Browser
from control_plane import wait_until

EXAMPLE = str(Path(__file__).parents[2] / "docs" / "examples" / "queues.yaml")
MARKUP = "<img id=injected src=x>"


class Page(harness.Case):
    def test_it_explains_a_gang_and_shows_a_refusal(self):
        if not shutil.which("chromedriver") and os.environ.get("CI") != "true":
            self.skipTest("it needs chromium and chromedriver")
        hostile = self.plane.folder / "hostile.json"
        hostile.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": "a"}]},
            "metadata": {"name": "odd", "annotations": {"scheduling.volcano.sh/queue-name": MARKUP}}}))
        token = self.plane.folder / "page.token"
        token.write_text("open-sesame")
        troupe = self.serve("-f", EXAMPLE, "-f", str(hostile), "--token-file", str(token)).ready()
        browser = Browser(self.plane)
        self.addCleanup(browser.close)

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
