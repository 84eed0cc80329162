"""Builds the Go programs of tests/guests/go, once each, with whichever release of Go is on PATH."""

import functools
import os
import re
import subprocess
import tempfile

from guests import GUESTS
from scenario import BUILD

os.environ.update(GOCACHE=str(BUILD / "test-cache/go"), GOFLAGS="-buildvcs=false", CGO_ENABLED="1", CC="gcc")
programs = tempfile.TemporaryDirectory(prefix="whittle-test-")


@functools.cache
def go_program(package, *flags):
    program = os.path.join(tempfile.mkdtemp(dir=programs.name), package)
    verb = ["test", "-c", "-vet=off"] if package == "suite" else ["build"]
    subprocess.run(["go", *verb, *flags, "-o", program, f"./{package}"], cwd=GUESTS / "go", check=True)
    return program


@functools.cache
def go_release():
    """19 for Go 1.19.8."""
    return int(re.search(r"go1\.(\d+)", subprocess.check_output(["go", "version"], text=True))[1])


def plain(name):
    """The symbol table marks functions in assembly."""
    return name.removesuffix(".abi0")
