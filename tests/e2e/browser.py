"""Headless Chromium, through the WebDriver protocol."""

import json
import os
import shutil
import urllib.request
from contextlib import suppress

import harness
from control_plane import unused_ports, wait_until

TAB, ENTER, SELECT_ALL = "\ue004", "\ue007", "\ue009a\ue000"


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
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                   "goog:loggingPrefs": {"browser": "SEVERE"}}
        self._url += "/session/" + self.call("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def close(self):
        self.call("", method="DELETE")
        self._driver.kill()

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with harness.DIRECT.open(urllib.request.Request(self._url + path, data, method=method), timeout=120) as reply:
            return json.load(reply)["value"]

    def open(self, url):
        self.call("/url", {"url": url})

    def fragment(self):
        return self.run("return location.hash")

    def run(self, script, *arguments):
        return self.call("/execute/sync", {"script": script, "args": arguments})

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def new_tab(self):
        """Switches to it, and returns the tab that was left."""
        left = self.call("/window")
        self.switch_to(self.call("/window/new", {"type": "tab"})["handle"])
        return left

    def switch_to(self, tab):
        self.call("/window", {"handle": tab})

    def find(self, selector, using="css selector"):
        """The path of the first such element, once there is one."""
        found = wait_until(selector, lambda: self.call("/elements", {"using": using, "value": selector}))
        return "/element/" + next(iter(found[0].values()))

    def click(self, selector):
        self.call(f"{self.find(selector)}/click", {})

    def follow(self, link_text):
        self.call(f"{self.find(link_text, using='link text')}/click", {})

    def type(self, selector, text):
        """In place of what the field holds."""
        self.call(f"{self.find(selector)}/value", {"text": SELECT_ALL + text})

    def press(self, *keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]})

    def value(self, selector):
        return self.call(f"{self.find(selector)}/property/value")

    def texts(self, selector):
        """Of all such elements, with single spaces between words."""
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def shows(self, selector, text):
        self._wait_for_texts(selector, f"shows {text!r}", lambda texts: any(text in each for each in texts))

    def lists(self, selector, expected):
        self._wait_for_texts(selector, f"are {expected}", lambda texts: texts == expected)

    def errors(self):
        """Those of scripts and of the content security policy, since the last call."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"}) if entry["source"] != "network"]

    def _wait_for_texts(self, selector, wish, holds):
        try:
            wait_until(f"{selector} {wish}", lambda: holds(self.texts(selector)))
        except TimeoutError as timeout:
            raise AssertionError(f"{timeout}, and saw {self.texts(selector) or self.texts('body')}") from None

    def _is_ready(self):
        with suppress(OSError):
            return self.call("/status")["ready"]
        return False
