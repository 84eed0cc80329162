"""`--script-functions` and `--by script`, with the python3, node and java that are on PATH."""

import ast
import os
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scenario import ROOT, Scenario, main

OUTSIDE = "(outside script functions)"


def python_on_path():
    """The interpreter itself, in case that is a shim, and its version."""
    code = "import sys; print(sys.executable, *sys.version_info[:2], sep='\\n')"
    path, major, minor = subprocess.check_output(["python3", "-c", code], text=True).splitlines()
    return path, (int(major), int(minor))


PYTHON, PYTHON_VERSION = python_on_path()


class Scripts(Scenario):
    def measure(self, *arguments, name="run", **options):
        return self.whittle("run", "--script-functions", "-o", f"{name}.whittle", *arguments, **options)

    def report(self, *options, name="run"):
        return self.whittle_json("report", f"{name}.whittle", *options)

    def rows(self, *options, by="script", name="run"):
        report = self.report("--by", by, *options, name=name)
        self.assertEqual(report["by"], by)
        for event, total in report["totals"].items():
            self.assertEqual(sum(row["self"][event] for row in report["rows"]), total, event)
        return {row["name"]: row for row in report["rows"]}

    def largest_change(self, *options):
        return self.whittle_json("diff", "old.whittle", "new.whittle", "--by", "script", *options)["functions"]

    def assert_near(self, value, wanted, share):
        self.assertAlmostEqual(value / wanted, 1, delta=share)


class AnyJit(Scripts):
    def setUp(self):
        super().setUp()
        self.execute("cc", "-O1", "-g", "-o", "jit", ROOT / "tests/guests/naming_jit.c")

    def check_counts(self, seed, *options):
        name = f"seed{seed}"
        printed = self.measure(*options, "--", "./jit", seed, name=name).stdout
        wanted = {function: int(count) for function, count in map(str.split, printed.splitlines())}
        self.assertEqual(len(wanted), 300)
        for by in "function", "script":
            rows = self.rows(by=by, name=name)
            self.assertEqual({key: row["self"]["Ir"] for key, row in rows.items() if key.startswith("py::")}, wanted)
            self.assertEqual({rows[function]["calls"] for function in wanted}, {1})

    def test_reused_addresses_and_forks_keep_every_count_with_its_name(self):
        modes = [], ["--cache-sim", "--branch-sim"], ["--heap"], ["--schedule", "turns"], ["--hermetic", "--scatter"]
        for seed, options in enumerate(modes):
            with self.subTest(options=options):
                self.check_counts(seed, *options)

    def test_runs_with_one_virtual_pid_share_no_file_and_leave_none(self):
        pid = self.whittle("run", "-q", "--hermetic", "--", "sh", "-c", "echo $$").stdout.strip()
        path = Path(f"/tmp/perf-{pid}.map")
        before = path.exists() and path.stat().st_mtime_ns
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda seed: self.check_counts(seed, "--hermetic"), range(3)))
        self.assertEqual(path.exists() and path.stat().st_mtime_ns, before)

    def test_a_region_ends_with_its_name(self):
        printed = self.measure("--region", "early50", "--region", "child7", "--", "./jit", 1).stdout
        wanted = dict(map(str.split, printed.splitlines()))
        self.assertEqual({name: (row["entries"], row["self"]["Ir"]) for name, row in self.rows(by="region").items()},
                         {name: (1, int(wanted["py::" + name])) for name in ("early50", "child7")})

    def test_the_users_variables_are_kept(self):
        self.env.update(NODE_OPTIONS="--no-warnings", JAVA_TOOL_OPTIONS="-Xss2m", PYTHONPERFSUPPORT="0")
        result = self.measure("--", "sh", "-c", "printenv NODE_OPTIONS JAVA_TOOL_OPTIONS PYTHONPERFSUPPORT")
        self.assertRegex(result.stdout, r"^--perf-basic-prof .* --no-warnings\n.*DumpPerfMapAtExit.* -Xss2m\n0\n$")
        self.assertIn("no Python, node or Java ran", result.stderr)
        self.assertIn("--script-functions", self.whittle("report", "--by", "script", status=2).stderr)

    def test_what_the_view_cannot_show_is_refused(self):
        self.measure("--heap", "--", "./jit", 1)
        self.assertIn("--only-case", self.whittle("report", "--by", "script", "--case", "x", status=2).stderr)
        self.assertNotIn("<jit>", self.whittle("export", "--format", "lcov").stdout)
        self.assertIn("Bytes", self.whittle("report", "--by", "script", "--event", "Peak", status=2).stderr)


NINEFOLD = """\
def light():
    total = 0
    for step in range({light}):
        total ^= step & 7


def heavy():
    total = 0
    for step in range({heavy}):
        total ^= step & 7


def main():
    light()
    heavy()


main()
"""


@unittest.skipIf(PYTHON_VERSION < (3, 12), "the python3 on PATH is older than 3.12, and has no perf trampolines")
class Python(Scripts):
    def python(self, text, *options, script="app.py", **others):
        self.write(script, text)
        return self.measure("--hermetic", *options, "--", PYTHON, "-S", script, **others)

    def test_ninefold_work_shows_as_ninefold_and_a_region_agrees(self):
        text = NINEFOLD.format(light=20_000, heavy=180_000)
        self.assertNotIn("warning", self.python(text).stderr)
        rows = self.rows()
        self.assert_near(rows["py::heavy"]["self"]["Ir"], 9 * rows["py::light"]["self"]["Ir"], 0.02)
        self.assertEqual(rows["py::heavy"]["file"], str(self.dir / "app.py"))
        self.assertEqual(rows["py::main"]["inclusive"]["Ir"],
                         sum(rows[f"py::{name}"]["self"]["Ir"] for name in ("main", "light", "heavy")))
        self.assertRegex(self.whittle("report", "--by", "script", "--function", "heavy").stdout, "py::main")
        folded = self.whittle("export", "--format", "folded", "--by", "script").stdout
        self.assertIn(f"py::<module>;py::main;py::heavy {rows['py::heavy']['self']['Ir']}\n", folded)

        self.python(text, "--region", "heavy", name="alone")
        self.assertEqual(self.report(name="alone")["totals"]["Ir"], rows["py::heavy"]["inclusive"]["Ir"])

    def test_a_diff_pairs_functions_across_checkouts_and_moved_lines(self):
        self.python(NINEFOLD.format(light=20_000, heavy=20_000), script="a/app.py", name="old")
        self.python("\n" * 5 + NINEFOLD.format(light=22_000, heavy=20_000), script="b/app.py", name="new")
        light, *others = self.largest_change()
        self.assertEqual(light["name"], "py::light")
        self.assert_near(light["new"], 1.1 * light["old"], 0.01)
        self.assertNotIn("py::heavy", [row["name"] for row in others if abs(row["delta"]) > 1000])
        inclusive = {row["name"]: row["delta"] for row in self.largest_change("--inclusive")}
        self.assert_near(inclusive["py::main"], light["delta"], 0.01)

    def test_a_region_sees_every_kind_of_call(self):
        text = """
import _thread, posix
class Cache:
    @property
    def cold(self): return 1
    def __getitem__(self, key): return key
def numbers():
    yield from range(99)
def fails(): raise ValueError
def nested(depth): return depth and nested(depth - 1)
def elsewhere(): pass
cache = Cache()
for step in range(100):
    cache.cold, cache[step], nested(5)
    try: fails()
    except ValueError: pass
for number in numbers(): pass
if posix.fork() == 0:
    elsewhere()
    posix._exit(0)
posix.wait()
done = _thread.allocate_lock()
done.acquire()
_thread.start_new_thread(lambda: (elsewhere(), done.release()), ())
done.acquire()
elsewhere()
"""
        wanted = {"Cache.cold": 100, "app.py:__getitem__": 100, "numbers": 101, "py::fails": 100, "nested": 100,
                  "elsewhere": 3}
        self.python(text, "--schedule", "turns", *(f"--region={name}" for name in wanted))
        self.assertEqual({name: row["entries"] for name, row in self.rows(by="region").items()}, wanted)
        self.assertTrue(self.report()["complete"])
        rows = self.rows()
        calls = [rows[f"py::{name}"]["calls"] for name in ("Cache.cold", "nested", "elsewhere")]
        self.assertEqual(calls, [100, 600, 3])

    def test_a_constructor_is_counted_in_full_or_not_trusted(self):
        result = self.python("class Point:\n  def __init__(self): pass\nfor step in range(100): Point()\n",
                             "--region", "Point.__init__")
        is_whole = self.rows(by="region")["Point.__init__"]["entries"] == 100
        self.assertEqual(self.report()["complete"], is_whole, result.stderr)

    def test_a_name_that_the_interpreter_has_too_is_pointed_out(self):
        self.assertRegex(self.python("def main(): pass\nmain()\n", "--region", "main").stderr, "counts 2 functions")

    def test_libraries_have_their_lines_and_can_be_charged_to_their_callers(self):
        self.python("import textwrap\ndef wrap(): textwrap.wrap('a b ' * 500)\nwrap()\n")
        own = self.rows("--own-code")
        self.assertEqual(set(own), {"py::<module>", "py::wrap", OUTSIDE})
        self.assertGreater(own["py::wrap"]["self"]["Ir"], 1_000_000)

        rows = [row for row in self.report("--by", "line")["rows"]
                if row["name"].startswith("py::") and row["file"].startswith("/") and not row["name"].endswith(">")]
        self.assertGreater(len(rows), 100)
        definitions = {path: {(node.name, node.lineno) for node in ast.walk(ast.parse(Path(path).read_bytes()))
                              if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))}
                       for path in {row["file"] for row in rows}}
        for row in rows:
            self.assertIn((row["name"][4:].split(".")[-1], row["line"]), definitions[row["file"]])

    def test_check_names_the_function(self):
        self.write("whittle.toml", f'[[benchmark]]\nname = "app"\ncommand = ["{PYTHON}", "-S", "app.py"]\n'
                                   'script_functions = true\n')
        self.write("base/app.py", NINEFOLD.format(light=20_000, heavy=20_000))
        self.write("app.py", NINEFOLD.format(light=20_000, heavy=30_000))
        shutil.copy(self.dir / "whittle.toml", self.dir / "base")
        self.assertRegex(self.whittle("check", "--base-dir", "base", "--jobs", 2, status=1).stdout, r"app.py:7\b")

    def test_one_benchmark_of_pytest_is_divided_among_its_functions(self):
        if self.execute(PYTHON, "-c", "import pytest_benchmark", status=None).returncode:
            self.skipTest("the python3 on PATH has no pytest-benchmark")
        self.write("test_app.py", NINEFOLD.format(light=2000, heavy=18_000) +
                   "def test_both(benchmark): benchmark(main)\ndef test_light(benchmark): benchmark(light)\n")
        self.measure("--harness", "pytest", "--only-case", "test_app.py::test_both", "--", PYTHON, "-m", "pytest", "-q")
        rows = self.rows()
        self.assertEqual([rows[f"py::{name}"]["calls"] for name in ("main", "light", "heavy")], [10, 10, 10])
        self.assert_near(rows["py::main"]["inclusive"]["Ir"], self.report()["totals"]["Ir"], 0.001)
        self.assert_near(rows["py::heavy"]["self"]["Ir"], 9 * rows["py::light"]["self"]["Ir"], 0.05)


class SilentPython(Scripts):
    def test_a_python_that_names_nothing_gets_a_warning(self):
        command = "--", PYTHON, "-I", "-S", "-c", "def work(): pass\nwork()"
        self.assertRegex(self.measure(*command).stderr, "named none .* 3.12")
        self.assertRegex(self.measure("--region", "work", *command, status=125).stderr, "never ran.*\n.*named none")
        self.assertIn("add --script-functions", self.whittle("run", "--region", "work", *command, status=125).stderr)


JAVASCRIPT = """\
function mix(rounds) { let sum = 0; for (let step = 0; step < rounds; step++) sum = (sum * 31 + step) | 0; return sum; }
const light = { run() { return mix(10); } };
const heavy = { run() { return JSON.stringify(new Array(%d).fill('text')); } };
function drive() { for (let step = 0; step < 20000; step++) light.run(); }
drive();
[1, 2].forEach(() => heavy.run());
"""


@unittest.skipUnless(shutil.which("node"), "there is no node on PATH")
class Node(Scripts):
    def node(self, text, *options, flags=(), script="app.js", **others):
        self.write(script, text)
        return self.measure("--schedule", "eager", *options, "--", "node", *flags, script, **others)

    def test_names_hold_across_tiers_checkouts_and_moved_lines(self):
        self.node(JAVASCRIPT % 10_000, script="a/app.js", name="old")
        self.node("[0].forEach(() => {});\n" + JAVASCRIPT % 50_000, script="b/app.js", name="new")
        lines = {row["name"]: row["line"] for row in self.report("--by", "line", name="old")["rows"]
                 if row["file"] == str(self.dir / "a/app.js")}
        self.assertEqual([lines[f"js::{name}"] for name in ("mix", "run[#1]", "run[#2]", "(anonymous)[#1]")],
                         [1, 2, 3, 6])
        heavy = self.largest_change()[0]
        self.assertEqual(heavy["name"], "js::run[#2]")
        self.assert_near(heavy["new"], 5 * heavy["old"], 0.2)
        caller = next(row for row in self.largest_change("--inclusive") if row["name"] == "js::(anonymous)[#2]")
        self.assert_near(caller["old"], heavy["old"], 0.05)
        self.assertEqual([name for name in os.listdir(self.dir) if name.endswith(".log")], [])

    def test_a_region_is_whole_or_says_that_it_may_be_inlined(self):
        self.assertIn("--no-turbo-inlining", self.node(JAVASCRIPT % 1, "--region", "mix").stderr)
        self.assertFalse(self.report()["complete"])

        flags = ["--no-turbo-inlining"]
        if "--maglev-inlining" in self.execute("node", "--v8-options").stdout:
            flags.append("--no-maglev-inlining")
        self.node(JAVASCRIPT % 1, "--region", "mix", "--region", "app.mjs:3", flags=flags, script="a b/app.mjs")
        self.assertTrue(self.report()["complete"])
        self.assertEqual({name: row["entries"] for name, row in self.rows(by="region").items()}["mix"], 20_000)


JAVA = """\
public class App {
  static int light(int sum) { for (int step = 0; step < 100; step++) sum = sum * sum + step; return sum; }
  static int heavy(int sum) { for (int step = 0; step < 900; step++) sum = sum * sum + step; return sum; }
  public static void main(String[] arguments) {
    int sum = 0;
    for (int step = 0; step < 10000; step++) sum += light(step) + heavy(step);
    System.out.println(sum);
  }
}
"""


@unittest.skipUnless(shutil.which("javac"), "there is no javac on PATH")
class Java(Scripts):
    def test_compiled_methods_are_in_the_call_graph_and_a_region_is_refused(self):
        self.execute("javac", "-J-XX:TieredStopAtLevel=1", self.write("App.java", JAVA))
        command = "--schedule", "eager", "--", "java", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "App"
        self.measure(*command)
        rows, own_code = self.rows(), self.rows(by="function")
        light, heavy = "java::App.light(int)", "java::App.heavy(int)"
        self.assert_near(rows[heavy]["self"]["Ir"], 9 * rows[light]["self"]["Ir"], 0.05)
        for method in light, heavy:
            self.assert_near(rows[method]["self"]["Ir"], own_code[method]["self"]["Ir"], 0.01)
            self.assert_near(rows[method]["calls"], 10_000, 0.05)
        self.assertIn("only when it exits", self.measure("--region", "App.heavy", *command, status=125).stderr)


if __name__ == "__main__":
    main()
