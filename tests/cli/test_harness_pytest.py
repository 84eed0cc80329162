"""`--harness pytest`, with the real pytest-benchmark."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest

from harness_contract import PREFIX, HarnessContract
from repositories import RepositoryScenario
from scenario import ROOT, Scenario, main

PYTHON = str(PREFIX / "bin/python3") if PREFIX else "/usr/bin/python3"
PYTEST = PYTHON, "-m", "pytest", "-q"
needs_pytest = unittest.skipIf(
    subprocess.run([PYTHON, "-c", "import pytest_benchmark"], capture_output=True).returncode, "needs pytest-benchmark")

EXTENSION = """#include <Python.h>
static PyObject *known(PyObject *module, PyObject *argument) {
  __asm__ volatile(".rept 10000; nop; .endr");
  Py_RETURN_NONE;
}
static PyObject *other(PyObject *module, PyObject *argument) {
  __asm__ volatile(".rept 10000; nop; .endr");
  %s
  Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"known", known, METH_O}, {"other", other, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "work", 0, -1, methods};
PyMODINIT_FUNC PyInit_work(void) { return PyModule_Create(&module); }
"""
BUILD_EXTENSION = (f"gcc -O2 -g -shared -fPIC work.c -o work.so -I\"$({shlex.quote(PYTHON)} -c "
                   "'import sysconfig; print(sysconfig.get_path(\"include\"))')\"")

SUITE = """import pytest, work

def set_up():
    for _ in range(%d):
        work.known(0)

@pytest.mark.parametrize("number", range(18))
def test_known(benchmark, number):
    set_up()
    benchmark(work.known, number)

def test_pedantic(benchmark):
    benchmark.pedantic(work.known, args=(1,), setup=set_up, rounds=50)

def test_other(benchmark):
    benchmark(work.other, 1)
"""

KINDS = """import pytest, work

def test_plain(benchmark):
    benchmark.group = "all"
    benchmark.extra_info["size"] = 1
    assert benchmark(lambda a, b, scale: work.known(0) or (a + b) * scale, 1, 2, scale=3) == 9
    assert benchmark.stats["mean"] > 0 and benchmark.name == "test_plain"

def test_odd_keywords(benchmark):
    keywords = {"a b": 1, "class": 2, "function": 3}
    assert benchmark(lambda **given: work.known(0) or given, **keywords) == keywords

def test_decorator(benchmark):
    @benchmark
    def result():
        work.known(0)
        return 7
    assert result == 7

class TestClass:
    @pytest.mark.parametrize("text", ["a b", "é/[x]"])
    @pytest.mark.benchmark(disable_gc=True, warmup=True)
    def test_method(self, benchmark, text):
        benchmark(work.known, text)

def test_set_up(benchmark):
    def set_up():
        work.other(0)
        return ([1],), {}
    assert benchmark.pedantic(lambda items: work.known(0) or items.pop(), setup=set_up, rounds=3) == 1

def test_iterations(benchmark):
    benchmark.pedantic(work.known, args=(1,), rounds=2, iterations=3)

def test_once(benchmark):
    items = [1]
    assert benchmark.pedantic(lambda: work.known(0) or items.pop()) == 1

def test_first_call(benchmark):
    cache = []
    benchmark(lambda: work.known(cache or cache.append(work.other(0))))

def test_no_benchmark(cache):
    cache.set("key", cache.get("key", 0))
"""

TROUBLE = """import itertools, pytest

def test_good(benchmark):
    benchmark(len, "")

def test_fails_while_counted(benchmark):
    calls = itertools.count(105, -1)
    benchmark(lambda: 1 // next(calls))

@pytest.mark.skip
def test_marked(benchmark):
    benchmark(len, "")

def test_fails_first(benchmark):
    assert False

def test_good_again(benchmark):
    benchmark(len, "")
"""


def costs(report):
    return {case["name"].split("::", 1)[1]: case["totals"]["Ir"] / case["iterations"] for case in report["cases"]}


def warnings(report):
    return [warning for warning in report["warnings"] if "is stripped" not in warning]


@needs_pytest
class Contract(HarnessContract, RepositoryScenario):
    harness = "pytest"
    build = BUILD_EXTENSION
    command = PYTEST
    ignored = "*.so\n"
    known_case = "test_suite.py::test_known[0]"
    known_cost = 10000
    most_overhead = 300  # Python's loop and call.
    dearer_case = "test_suite.py::test_other"

    def suite(self, set_up, is_dearer):
        planted = '__asm__ volatile(".rept 100; nop; .endr");  // PLANTED' if is_dearer else ""
        return {"work.c": EXTENSION % planted, "test_suite.py": SUITE % set_up}


@needs_pytest
class Fixture(Scenario):
    def setUp(self):
        super().setUp()
        self.profile = self.dir / "run.whittle"
        self.profile.touch()

    def files(self):
        return {path for path in self.dir.rglob("*") if ".whittle" not in path.parts}

    def count(self, *command, options=("--harness", "pytest"), **more):
        self.whittle("run", "-q", "-o", self.profile, *options, "--", *command, **more)
        return self.whittle_json("report", self.profile)

    def test_each_way_to_use_it_is_counted_and_nothing_is_left_behind(self):
        self.write("lib/work.c", EXTENSION % "")
        self.execute("sh", "-c", BUILD_EXTENSION, cwd=self.dir / "lib")
        self.write("test_kinds.py", KINDS)
        self.write("pytest.ini", "[pytest]\naddopts = --benchmark-disable --benchmark-autosave\n")
        before = self.files()
        report = self.count(*PYTEST, options=("--harness", "auto", "--env", "PYTHONPATH=lib"))
        self.assertEqual((warnings(report), report["repeatable"]), ([], True))
        self.assertEqual({case["name"].split("::", 1)[1]: case["iterations"] for case in report["cases"]}, {
            "test_plain": 10, "test_decorator": 10, "TestClass::test_method[a b]": 10,
            "TestClass::test_method[\\xe9/[x]]": 10, "test_set_up": 3, "test_iterations": 6, "test_once": 1,
            "test_first_call": 10, "test_odd_keywords": 10})
        for name, cost in costs(report).items():
            most = 15000 if name in ("test_once", "test_odd_keywords") else 12000
            self.assertTrue(10000 < cost < most, (name, cost))
        self.assertEqual(self.files(), before)

    def test_failed_and_skipped_benchmarks_are_named(self):
        self.write("test_trouble.py", TROUBLE)
        report = self.count(*PYTEST, "--tb=no", status=1)
        self.assertEqual(set(costs(report)), {"test_good", "test_good_again"})
        self.assertEqual(costs(report)["test_good"], costs(report)["test_good_again"])
        self.assertEqual(warnings(report), [
            f"the benchmark test_trouble.py::test_{name} was not counted, because it {reason}" for name, reason in
            (("fails_first", "failed"), ("fails_while_counted", "failed"), ("marked", "was skipped"))])

    def test_the_filter_works_in_a_virtual_environment(self):
        self.write("test_trouble.py", TROUBLE)
        self.execute(PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", ".venv")
        command = ".venv/bin/python", "-m", "pytest", "-k"
        self.assertEqual(set(costs(self.count(*command, "again"))), {"test_good_again"})
        result = self.whittle("run", "--harness", "pytest", "--", *command, "absent", status=125)
        self.assertIn("before any benchmark was counted", result.stderr)

    def test_a_run_without_the_option_is_warned_of(self):
        self.write("test_trouble.py", TROUBLE)
        command = *PYTEST, "-k", "again", "--benchmark-max-time=0.001"
        [warning] = warnings(self.count(*command, options=()))
        self.assertRegex(warning, "this total means nothing.*--harness pytest")

    def test_other_work_paths_and_bytecode_files_stay_within_the_budget(self):
        source = ROOT / "tests/guests/harnesses/allocating_benchmarks.py"
        counts = []
        for folder, litter in ("a", 0), ("a folder with a much longer name", 700):
            (self.dir / folder).mkdir()
            shutil.copy(source, self.dir / folder / "test_bodies.py")
            if litter:
                native = {name: value for name, value in self.env.items() if not name.startswith("PYTHON")}
                self.execute(*PYTEST, "--collect-only", cwd=self.dir / folder, env=native)
                self.assertTrue(any(self.dir.rglob("*.pyc")))
            options = "--harness", "pytest", "--env", f"LITTER={litter}"
            counts.append(costs(self.count(*PYTEST, options=options, cwd=self.dir / folder)))
            del counts[-1]["test_another"]
        self.assertEqual(len(counts[0]), 17)
        moves = {name: counts[1][name] / cost - 1 for name, cost in counts[0].items()}
        for name, move in moves.items():
            self.assertLess(abs(move), 0.005 if "hashing_addresses" in name else 0.0001, name)


@needs_pytest
class Init(Scenario):
    def test_the_file_works_as_it_stands(self):
        self.env["PATH"] = os.path.dirname(PYTHON) + os.pathsep + self.env["PATH"]
        self.write("tests/test_speed.py", "import own\ndef test_length(\n    benchmark,\n):\n    benchmark(len, '')\n")
        self.write("src/own.py", "")
        self.write("tests/test_other.py", "def test_benchmark_is_a_word():\n    assert False\n")
        self.assertIn("benchmark suite", self.whittle("init").stdout)
        self.assertEqual([case["name"] for case in self.whittle_json("run")["cases"]],
                         ["tests/test_speed.py::test_length"])

        elsewhere = tempfile.TemporaryDirectory()
        self.addCleanup(elsewhere.cleanup)
        shutil.copy(self.dir / "src/own.py", elsewhere.name)
        refusal = self.whittle("run", "--env", f"PYTHONPATH={elsewhere.name}", status=125).stderr
        self.assertIn("and not the code in this folder", refusal)

    def test_a_project_with_only_pytest_codspeed_gets_that_harness(self):
        self.write("test_speed.py", "def test_length(benchmark):\n    benchmark(len, '')\n")
        self.write("requirements-dev.txt", "pytest-codspeed\n")
        self.whittle("init")
        self.assertRegex((self.dir / "whittle.toml").read_text(), r'"--codspeed", "\."\].*\nharness = "codspeed"')


if __name__ == "__main__":
    main()
