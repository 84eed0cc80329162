"""Modules of CPython's own tests, from Debian's libpython3.11-testsuite, with none of the optional resources."""

import socket
import xml.etree.ElementTree as ElementTree

from comparison import PASSED, Outcome

MODULES = ["threading", "signal", "subprocess", "mmap", "ctypes", "os", "asyncio", "select", "socket", "io", "time",
           "resource", "fcntl", "posix", "multiprocessing_fork", "multiprocessing_forkserver", "multiprocessing_spawn",
           "multiprocessing_main_handling"]
KINDS = {"error": "failed", "failure": "failed", "skipped": "skipped"}


def ignored_tests():
    patterns = ["*VSOCK*"]  # A network namespace does not confine these sockets.
    try:
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_UDPLITE).close()
    except OSError:
        patterns.append("*UDPLITE*")  # On a kernel without the protocol, their errors crash CPython's test runner.
    return patterns


class Module:
    failure_status = 2
    exceptions = {}

    def __init__(self, module):
        self.name = f"test_{module}"

    def command(self, folder, names):
        # A failure outside any test, such as in setUpClass, has a name that selects nothing.
        selectable = names and all(name.startswith("test.") and " " not in name for name in names)
        return ["/usr/bin/python3", "-B", "-m", "test", "--timeout=1800", f"--tempdir={folder}",
                f"--junit-xml={folder}/results.xml", *(f"--ignore={pattern}" for pattern in ignored_tests()),
                *(f"--match={name}" for name in (names if selectable else [])), self.name]

    def outcomes(self, folder, _output):
        results = folder / "results.xml"
        for case in ElementTree.parse(results).iter("testcase") if results.exists() else []:
            found = [Outcome(kind, element.text or "") for tag, kind in KINDS.items() for element in case.findall(tag)]
            yield case.get("name", "(unnamed)"), found[0] if found else PASSED
