"""Runs the commands of the README and the manual, and follows their links. CONTRIBUTING.md has the rules."""

import functools
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict, namedtuple
from contextlib import suppress
from pathlib import Path

import harness
from api_client import RequestFailed
from control_plane import INSTALL_PREFIX, locate, unused_ports, wait_until

TOP = Path(__file__).resolve().parents[2]
PAGES = sorted(str(path.relative_to(TOP)) for path in [*TOP.glob("*.md"), *TOP.glob("docs/**/*.md")])
SANDBOX_PAGES = ["docs/tutorial.md", "docs/researchers.md", "docs/operators.md", "docs/installing.md"]
FEDERATION_PAGE = "docs/federation.md"

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
# A block with no language is a diagram or a message. None of these hold commands.
OTHER_LANGUAGES = {"", "yaml", "json", "promql"}
PROGRAM = re.compile(r"(troupe|kubectl|make|helm|docker|curl|sudo|python3) |(\./)?(scripts|\.ci|build/tests)/\w|"
                     r"(\./)?build/troupe |[A-Z]+=\S+ \w")
SERVICE = re.compile(r"(kubectl )?troupe (run|worker|page|simulate .*--serve)\b")
# These change nothing, so they are asked until they show what the page does.
QUESTION = re.compile(r"kubectl (--kubeconfig \S+ )?(-n \S+ )?get |"
                      r"(kubectl )?troupe (jobs|explain|status|snapshot|check|quota|queue list)\b")
DEFAULT_ADDRESS = "127.0.0.1:10260"

# What cannot run as it is written: the method of `Reader` that checks it instead, and that method's arguments.
INSTEAD = {
    r"make (demo|sandbox( MEMBERS=\d)?)": ("run_without_building",),
    r"make (build|test)": ("plan_make",),
    r"make package": ("plan_make", "tests/package_test.sh", "cpack"),
    r"make bench .*": ("plan_make", "tests/e2e/test_bench.py", "live.__file__"),
    r"sudo apt-get install \./build/troupe_\*\.deb": ("left_to", "tests/package_test.sh", "--extract troupe_*.deb"),
    r"sudo cmake --install build": ("left_to", "tests/package_test.sh", "cmake --install"),
    r"docker build .*": ("read_dockerfile",),
    r"docker push .*": ("compare_image",),
    r"helm install .*": ("render_chart", "tests/e2e/test_chart.py", "self.install("),
    r"sacct .*": ("use_sample_accounting",),
}

Command = namedtuple("Command", "text shown")


def read(page):
    return (TOP / page).read_text()


def prose(page):
    return FENCE.sub("", read(page))


def commands(page):
    """`shown` is None in an `sh` block."""
    for language, block in FENCE.findall(read(page)):
        block = re.sub(r" *\\\n *", " ", block)
        if language == "sh":
            found = [(line, None) for line in block.splitlines() if line.strip()]
        elif language == "console":
            before, *parts = re.split(r"^ *\$ ", block, flags=re.M)
            assert not before, f"{page} shows output with no command: {before}"
            found = [part.split("\n", 1) for part in parts]
        else:
            assert language in OTHER_LANGUAGES, f"{page} has a block of {language}, which this test cannot check"
            hidden = [line for line in block.splitlines() if line.startswith("$ ") or PROGRAM.match(line)]
            assert not hidden, f"{page} has commands outside an sh or console block: {hidden}"
            found = []
        yield from (Command(re.sub(r" +# .*", "", text).strip(), shown) for text, shown in found)


def steady(text):
    """Without what differs from one run to the next."""
    for pattern, replacement in ((r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME"), (r"127\.0\.0\.1:\d+", "ADDRESS"),
                                 (r"(?<= )(\d+m)?\d+ ?(s|min)\b", "AGE"), (r"(-\d+)-[a-z0-9]{5}\b", r"\1-RANDOM")):
        text = re.sub(pattern, replacement, text)
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())


def shows(shown, printed):
    pieces = re.split(r"\s*\.\.\.\s*", steady("..." if shown is None else shown))
    return bool(re.fullmatch(".*".join(map(re.escape, pieces)), steady(printed), re.S))


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


@functools.cache
def printed_by(*command):
    """Of a command that only describes something."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    for name in ("PRESET", "BENCH", "MEMBERS", "ARGS"):
        environment.pop(name, None)
    environment |= {"PYTHONPATH": str(TOP / "scripts"), "KUBECONFIG": os.devnull}
    return subprocess.run(command, cwd=TOP, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def recipe(text):
    """The last line that a `make` command would run."""
    return printed_by("make", "--dry-run", "--no-print-directory", *shlex.split(text)[1:]).splitlines()[-1]


class Reader(harness.Case):
    """Follows pages in a folder that looks like a checkout, with a home and a kubeconfig of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="troupe-manual-")))
        for name in ("docs", "examples", "deploy", "scripts"):
            (self.folder / name).symlink_to(TOP / name)
        (self.folder / "build").symlink_to(Path(self.binary).parent)
        path = [str(Path(self.binary).parent), str(Path(locate("kubectl")).parent), os.environ["PATH"]]
        self.environment = {name: value for name, value in os.environ.items()
                            if not re.match(r"TROUPE_|KUBERNETES_|.*_proxy$", name, re.I)}
        self.environment |= {"HOME": str(self.folder), "XDG_CACHE_HOME": str(INSTALL_PREFIX.parents[1]),
                             "KUBECONFIG": str(self.plane.kubeconfig()), "PATH": os.pathsep.join(path)}
        self.services = []
        self.addCleanup(self.stop_services)

    def follow(self, page):
        self.addresses = defaultdict(lambda: f"127.0.0.1:{unused_ports(1)[0]}")
        for command in commands(page):
            instead = next((how for pattern, how in INSTEAD.items() if re.fullmatch(pattern, command.text)), None)
            if instead:
                getattr(self, instead[0])(command, *instead[1:])
            elif SERVICE.match(command.text):
                self.run_service(command)
            else:
                self.assertRegex(command.text, r"^(troupe|kubectl|openssl|source) ", f"{page}: add it to INSTEAD")
                self.run_command(command)
        self.assertEqual([status for status in self.stop_services() if status], [], f"{page}: a service failed")

    def shell(self, text):
        """The arguments for `subprocess`, with a free port for each that the manual names or troupe defaults to."""
        text = re.sub(r"127\.0\.0\.1:\d+", lambda found: self.addresses[found[0]], text)
        by_kubeconfig = "kubectl troupe" in text or "troupe page" in text
        server = {} if by_kubeconfig else {"TROUPE_SERVER": f"http://{self.addresses[DEFAULT_ADDRESS]}"}
        return {"args": ["bash", "-o", "pipefail", "-c", text], "cwd": self.folder, "env": self.environment | server,
                "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}

    def run_command(self, command):
        tries = []

        def succeeds():
            tries.append(subprocess.run(**self.shell(command.text), stdout=subprocess.PIPE, text=True, timeout=90))
            return tries[-1].returncode == 0 and shows(command.shown, tries[-1].stdout)

        with suppress(TimeoutError):
            if wait_until("it shows that", succeeds, 45) if QUESTION.match(command.text) else succeeds():
                return
        self.fail(f"$ {command.text}\nexited with {tries[-1].returncode} and printed:\n{tries[-1].stdout}\n"
                  f"The manual shows:\n{command.shown}")

    def launch(self, text, is_ready):
        """Returns the process and what it has printed, once `is_ready` accepts that."""
        log = self.folder / f"{next(harness.NUMBERS)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(**self.shell(f"exec {text}"), stdout=output)
        self.addCleanup(self.stop, process)
        with suppress(TimeoutError):
            wait_until("it is ready", lambda: process.poll() is not None or is_ready(log.read_text()), 240)
            if process.poll() is None:
                return process, log.read_text()
        self.fail(f"$ {text}\ndid not get ready, and printed:\n{log.read_text()}")

    @staticmethod
    def stop(process):
        if process.poll() is None:
            process.send_signal(signal.SIGTERM)
        try:
            return process.wait(60)
        finally:
            process.kill()

    def stop_services(self):
        stopping, self.services = self.services, []
        return [self.stop(process) for process in reversed(stopping)]

    @staticmethod
    def fetch(url):
        with suppress(OSError), harness.DIRECT.open(url, timeout=10) as response:
            return response.read().decode()
        return ""

    def run_service(self, command):
        """One that ends in `&` runs to the end of the page. Any other is stopped once it is ready."""
        text = command.text.removesuffix(" &")
        if "troupe page" in text:
            process, printed = self.launch(text, lambda printed: printed.endswith("\n"))
            self.assertTrue(shows(command.shown, printed), printed)
            self.assertIn("<title>", self.fetch(re.search(r"http://\S+", printed)[0]))
        else:
            if "--listen" not in text:
                text += f" --listen {'127.0.0.1:0' if 'troupe worker' in text else DEFAULT_ADDRESS}"
            address = self.addresses[re.search(r"--listen (\S+)", text)[1]]
            self.assertFalse(command.shown, "a service's log is not compared")
            process, _ = self.launch(text, lambda _: self.fetch(f"http://{address}/readyz"))
        if command.text.endswith("&"):
            self.services.append(process)
        else:
            self.assertEqual(self.stop(process), 0, text)

    def run_without_building(self, command):
        """Runs the last line of the target's recipe, with the binary under test."""
        line = recipe(command.text)
        if "sandbox" not in command.text:
            return self.run_command(Command(line, command.shown))
        if not self.starts_sandboxes:
            return self.assertIn(command.text, [each.text for each in commands(SANDBOX_PAGES[0])])
        _, printed = self.launch(line, lambda printed: "Ctrl-C" in printed)
        export = re.search(r"^ *export .*", printed, re.M)[0]
        pasted = subprocess.run(**self.shell(f"{export} && env -0"), check=True, stdout=subprocess.PIPE, text=True)
        exported = dict(entry.split("=", 1) for entry in pasted.stdout.split("\0") if entry)
        self.assertNotEqual(exported["KUBECONFIG"], self.environment["KUBECONFIG"])
        self.environment |= {name: exported[name] for name in re.findall(r" (\w+)=", export)}
        for number, kubeconfig in re.findall(r"^member-(\d+): .*--kubeconfig (.*)", printed, re.M):
            self.environment[f"MEMBER_{number}"] = shlex.split(kubeconfig)[0]

    def left_to(self, _, test, sign):
        """That test does the same, and `sign` is where."""
        self.assertIn(sign, read(test))

    def plan_make(self, command, *test):
        """make must have the target, and a benchmark the options."""
        words = shlex.split(recipe(command.text))
        script = next((word for word in words if re.fullmatch(r"bench/\w+\.py", word)), None)
        if script:
            self.assert_has_flags(printed_by(sys.executable, script, "--help"), words)
        if test:
            self.left_to(command, *test)

    def read_dockerfile(self, command):
        words = shlex.split(command.text)
        self.image = words[words.index("-t") + 1]
        self.assertRegex(read(words[words.index("-f") + 1]), r"RUN make .*package")

    def compare_image(self, command):
        self.assertEqual(command.text, f"docker push {self.image}")

    def render_chart(self, command, *test):
        """It must run the image that the page has built."""
        self.assertIn(self.image, printed_by(locate("helm"), "template", *shlex.split(command.text)[2:]))
        self.left_to(command, *test)

    def use_sample_accounting(self, command):
        """The sample must have the columns that are asked for."""
        columns, target = re.search(r"--parsable2 .*--format=(\S+) > (\S+)", command.text).groups()
        sample = shutil.copy(TOP / "docs/examples/sacct.txt", self.folder / target)
        self.assertEqual(Path(sample).read_text().splitlines()[0], columns.replace(",", "|"))

    def assert_has_flags(self, usage, words):
        for flag in (word.split("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)):
            self.assertRegex(usage, rf"(?<![\w-]){flag}(?![\w-])")

    def check_mention(self, text):
        """A command in a sentence has placeholders, or no arguments at all. It must exist, and take its flags."""
        program, *words = shlex.split(re.sub(r"^(kubectl |build/)(?=troupe)|^[A-Z]+=\S+ ", "", text))
        if program == "make":
            self.plan_make(Command(text, None))
        elif program in ("troupe", "kubectl", "helm"):
            first = [word for word in words[:1] if not word.startswith("-")]
            usage = printed_by(self.binary if program == "troupe" else locate(program), *first, "--help")
            self.assertRegex(usage, rf"Usage:\s+{' '.join([program, *first])}\b")
            self.assert_has_flags(usage, words)
        elif program.startswith("build/tests/"):
            self.assertIn(Path(program).name, read("tests/CMakeLists.txt"))
        else:
            self.assertTrue((TOP / (words[0] if program == "python3" else program)).is_file())


class Manual(Reader):
    starts_sandboxes = True

    def empty_sandbox(self):
        """Each page of recipes begins as in a fresh one."""
        self.run_command(Command("kubectl delete jobs,pods --all -n default", None))
        self.run_command(Command("kubectl get pods -n default -o name", ""))

    def test_the_tutorial_and_then_the_recipes_in_the_sandbox(self):
        tutorial, *recipes = SANDBOX_PAGES
        self.follow(tutorial)
        for page in recipes:
            with self.subTest(page):
                self.empty_sandbox()
                self.follow(page)

    def test_federation_in_the_sandbox(self):
        self.follow(FEDERATION_PAGE)

    def test_all_other_pages(self):
        self.starts_sandboxes = False
        for lease in ("troupe", "kube-scheduler"):
            self.addCleanup(self.remove_lease, lease)
        for page in PAGES:
            if page not in (*SANDBOX_PAGES, FEDERATION_PAGE):
                with self.subTest(page):
                    self.follow(page)

    def remove_lease(self, name):
        self.stop_services()
        with suppress(RequestFailed):
            self.plane.call("DELETE", f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{name}")

    def test_commands_in_sentences_exist(self):
        for text in sorted({span for page in PAGES for span in re.findall(r"`([^`]+)`", prose(page))}):
            if PROGRAM.match(text):
                with self.subTest(text):
                    self.check_mention(text)


class ManualText(unittest.TestCase):
    def test_links_and_anchors_resolve(self):
        for page in PAGES:
            for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
                if "://" not in link:
                    with self.subTest(page=page, link=link):
                        path, _, anchor = link.partition("#")
                        target = (TOP / page).parent / path if path else TOP / page
                        self.assertTrue(target.exists())
                        self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        self.assertEqual([page for page in PAGES if f"]({page})" not in read("README.md")], ["README.md"])

    def test_files_that_are_shown_are_the_same(self):
        for page in PAGES:
            for _, block in FENCE.findall(read(page)):
                if found := re.fullmatch(r"# (\S+/\S+)\n(.*)", block, re.S):
                    self.assertEqual(found[2], read(found[1]), page)

    def test_each_exception_is_needed(self):
        written = [command.text for page in PAGES for command in commands(page)]
        self.assertEqual([each for each in INSTEAD if not any(re.fullmatch(each, text) for text in written)], [])

    def test_only_what_varies_is_compared_loosely(self):
        shown = "job-0-abcde  running  2/2  3s  ...\n...\nat 127.0.0.1:1\n"
        self.assertTrue(shows(shown, "job-0-x7k2p running 2/2 1m5s -\nat 127.0.0.1:99\n"))
        for printed in ("job-0-x7k2p running 1/2 3s\nat 127.0.0.1:1", "job-1-x7k2p running 2/2 3s\nat 127.0.0.1:1",
                        "job-0-x7k2p running 2/2 3s\nat 127.0.0.1:1\nmore", ""):
            self.assertFalse(shows(shown, printed), printed)
