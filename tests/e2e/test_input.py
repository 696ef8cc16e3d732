"""Input that has no end."""

import os
import subprocess

import harness


class Input(harness.Case):
    def test_endless_standard_input_is_refused_at_the_limit_in_little_memory(self):
        with subprocess.Popen(["yes", "# a comment"], stdout=subprocess.PIPE) as endless:
            troupe = subprocess.Popen([self.binary, "simulate", "-f", "-"], stdin=endless.stdout,
                                      stderr=subprocess.PIPE, text=True)
            with troupe:
                complaint = troupe.stderr.read()
                _, status, usage = os.wait4(troupe.pid, 0)
            endless.kill()
        self.assertEqual(os.waitstatus_to_exitcode(status), 2)
        self.assertIn("2048 MiB", complaint)
        self.assertLess(usage.ru_maxrss, 512 << 10)
