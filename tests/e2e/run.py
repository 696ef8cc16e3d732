"""Runs the end-to-end tests on a real etcd and kube-apiserver: run.py TROUPE [NAME_PATTERN]."""

import os
import sys
import unittest
from pathlib import Path

import harness
from control_plane import ControlPlane, MissingProgram

SKIPPED = 77


def main():
    harness.Case.binary = str(Path(sys.argv[1]).resolve())
    try:
        plane = ControlPlane()
    except MissingProgram as missing:
        print(f"The tests on a real API server were skipped. {missing}")
        return 1 if os.environ.get("CI") == "true" else SKIPPED
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[2:]] or None
    with plane:
        harness.Case.plane = plane
        result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(loader.discover(str(Path(__file__).parent)))
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    return 0 if result.testsRun and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
