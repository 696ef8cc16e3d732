"""Headless Chromium, through the WebDriver protocol."""

import json
import os
import shutil
import urllib.request
from contextlib import suppress

import harness
from control_plane import unused_ports, wait_until


class Browser:
    def __init__(self, plane, width=1280, height=1100):
        port = unused_ports(1)[0]
        self._url = f"http://127.0.0.1:{port}"
        self._driver = plane.launch(["chromedriver", f"--port={port}"], plane.folder / "chromedriver.log")
        wait_until("chromedriver is ready", self._is_ready)
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--window-size={width},{height}",
                 f"--user-data-dir={plane.folder}/chromium-{port}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        self._url += "/session/" + self.call("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def close(self):
        self.call("", method="DELETE")
        self._driver.kill()

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with harness.DIRECT.open(urllib.request.Request(self._url + path, data, method=method), timeout=120) as reply:
            return json.load(reply)["value"]

    def find(self, selector):
        """The path of the first such element, once there is one."""
        found = wait_until(selector, lambda: self.call("/elements", {"using": "css selector", "value": selector}))
        return "/element/" + next(iter(found[0].values()))

    def click(self, selector):
        self.call(f"{self.find(selector)}/click", {})

    def type(self, selector, text):
        self.call(f"{self.find(selector)}/clear", {})
        self.call(f"{self.find(selector)}/value", {"text": text})

    def shows(self, selector, text):
        wait_until(f"{selector} shows {text!r}", lambda: text in self.call(f"{self.find(selector)}/text"))

    def _is_ready(self):
        with suppress(OSError):
            return self.call("/status")["ready"]
        return False
