"""Runs parts of CPython's own test suite natively and under whittle, and compares the outcomes test by test.

    compare.py [MODULE...]

None of the suite's optional resources is switched on, so it stays off the network. Only the modules listed here may be
chosen: some others change the machine when root runs them.
"""

import os
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

WHITTLE = Path(os.environ.get("WHITTLE_BUILD", Path(__file__).resolve().parents[2] / "build")) / "whittle"
MODULES = ["threading", "signal", "subprocess", "mmap", "ctypes", "os"]


def outcome(case):
    kinds = [kind for kind in ("error", "failure", "skipped") if case.find(kind) is not None]
    return (kinds[0], case.find(kinds[0]).text or "") if kinds else ("passed", "")


def run_module(module, *wrapper):
    """Each test's outcome and message."""
    with tempfile.TemporaryDirectory(prefix="whittle-cpython-") as folder:
        results = Path(folder) / "results.xml"
        command = [*wrapper, "/usr/bin/python3", "-B", "-m", "test", "--timeout=900", f"--tempdir={folder}",
                   f"--junit-xml={results}", f"test_{module}"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, errors="replace")
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
        if not cases or done.returncode == 125:
            sys.exit(f"{' '.join(map(str, command))} gave no results (status {done.returncode}):\n{done.stdout}")
        return {case.get("name"): outcome(case) for case in cases}


def compare(module):
    """Prints how the module fared, and returns the number of differences."""
    native = run_module(module)
    measured = run_module(module, WHITTLE, "run", "--")
    absent = ("absent", "")
    differing = [name for name in sorted(native | measured)
                 if native.get(name, absent)[0] != measured.get(name, absent)[0]]
    passed = sum(kind == "passed" for kind, _ in native.values())
    print(f"test_{module}: {len(native)} tests, {passed} pass natively, {len(differing)} differ", flush=True)
    for name in differing:
        (expected, _), (kind, message) = native.get(name, absent), measured.get(name, absent)
        print(f"  {name}: {expected} natively, {kind} under whittle\n    {message}", flush=True)
    return len(differing)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(MODULES):
        sys.exit(f"Choose from: {' '.join(MODULES)}")
    differences = sum(compare(module) for module in sys.argv[1:] or MODULES)
    sys.exit(f"{differences} tests differ" if differences else 0)
