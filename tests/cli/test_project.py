"""whittle.toml, `whittle init`, and `whittle run` on benchmarks."""

import re
import shutil
import tomllib
import unittest

from programs import HAS_NATIVE_ENGINE, needs_native_engine
from repositories import CONFIG, PLANTED, RepositoryScenario, source
from scenario import Scenario, main

SECOND = '\n[[benchmark]]\nname = "second one"\ncommand = ["./app", "x"]\n'


class Run(RepositoryScenario):
    def test_builds_measures_and_sizes(self):
        [benchmark] = self.whittle_json("run")["benchmarks"]
        sizes = self.execute("size", "app").stdout.splitlines()[1].split()[:3]
        self.assertEqual([benchmark["size"][part] for part in ("text", "data", "bss")], list(map(int, sizes)))
        self.assertEqual(benchmark["rows"][0]["name"], "mix")
        self.assertEqual(self.whittle_json("report")["totals"], benchmark["totals"])
        self.assertEqual(self.git("status", "--porcelain"), "")

    def test_two_runs_from_any_folder_can_be_compared(self):
        self.configure(SECOND)
        self.assertIn("second_one.whittle", self.whittle("run").stdout)
        self.write("app.c", source(mix=PLANTED))
        self.whittle("run", cwd=self.write("notes/page.md", "").parent)
        self.assertEqual(self.whittle_json("diff", "--benchmark", "hash")["delta"], 1000)

    def test_benchmarks_with_like_names_keep_their_own_profiles(self):
        self.configure(SECOND + SECOND.replace("second one", "second/one").replace('"x"', '"y"'))
        self.whittle("run")
        commands = [self.whittle_json("report", path)["command"] for path in self.dir.glob(".whittle/second*")]
        self.assertEqual(sorted(commands), [["./app", "x"], ["./app", "y"]])

    def test_prepare_and_cleanup_surround_even_a_failure(self):
        self.configure('prepare = "echo $WORD >log"\ncleanup = "echo after >>log"\nenv = { WORD = "before" }')
        self.write("app.c", source(main='puts("last words"); return 3;'))
        errors = self.whittle("run", status=125).stderr
        self.assertIn("status 3", errors)
        self.assertIn("last words", errors)
        self.assertEqual((self.dir / "log").read_text(), "before\nafter\n")

    @needs_native_engine
    def test_a_benchmark_is_hermetic(self):
        self.write("app.c", "#include <stdlib.h>\n#include <time.h>\n" +
                   source(main="for (int left = clock() % 97; left > 0; --left) sink = !getenv(\"LEAK\");"))
        first = self.whittle_json("run")["totals"]
        self.env["LEAK"] = "x" * 300
        self.assertEqual(self.whittle_json("run")["totals"], first)

    def test_an_unknown_benchmark_gets_a_suggestion(self):
        self.assertIn("did you mean `hash`", self.whittle("run", "hsah", status=2).stderr)

    def test_a_command_without_its_separator_gets_the_line_to_type(self):
        self.whittle("run")
        self.assertIn("whittle run -- ./app 'a b'", self.whittle("run", "./app", "a b", status=2).stderr)
        self.assertNotIn("run --", self.whittle("run", "hsah", status=2).stderr)


class Mistakes(Scenario):
    def test_each_has_its_line_and_the_fix(self):
        for added, words in (('timout = "5m"', "did you mean `timeout`"),
                             ('timeout = "soon"', 'timeout = "5m"'),
                             ("max_increase = 0.1", '"0.1%"'),
                             ('hermetic = "no"', "true or false"),
                             ('build = "make"', "top of the file"),
                             ('cpu = "x86_64-v3"', "did you mean `x86-64-v3`"),
                             ("budgets = { D1mrr = 1 }", "did you mean `D1mr`"),
                             ('D1 = "1,2,3"', "D1"),
                             ("seed = ", "not valid TOML"),
                             ("[[=]]", "not valid TOML"),
                             ("process = \u201capp\u201d", "not valid TOML"),
                             ("gr\u00f6\u00dfe = 1", "not valid TOML"),
                             ("env = " + "{a=" * 400 + "1" + "}" * 400, "nested")):
            with self.subTest(added[:40]):
                self.write("whittle.toml", CONFIG + added + "\n")
                errors = self.whittle("run", status=2).stderr
                self.assertIn("whittle.toml:7:", errors)
                self.assertIn(words, errors)

    def test_shell_syntax_in_a_command_is_refused(self):
        self.write("whittle.toml", CONFIG.replace('"./app"', '"./app <input"'))
        self.assertIn('["sh", "-c"', self.whittle("run", status=2).stderr)

    def test_a_file_from_windows_works(self):
        self.write("whittle.toml",
                   '\ufeff[[benchmark]]\r\n  name="t"\r\ncommand = "true"\r\nprepare = """\r\ntrue\r\n"""')
        self.assertEqual(self.whittle_json("run")["name"], "t")

    def test_without_a_file_init_is_named(self):
        self.assertIn("whittle init", self.whittle("run", status=2).stderr)


class Init(Scenario):
    PROGRAM = "int main(void) { return 0; }\n"

    def start(self, kind, files):
        for name, content in files.items():
            self.write(name, content)
        self.assertIn(kind, self.whittle("init").stdout)
        benchmark = self.whittle_json("run")
        self.assertEqual((benchmark["name"], benchmark["status"]), ("tool", "ok"))
        self.assertGreater(benchmark["size"]["text"], 0)
        self.assertEqual("--schedule=turns" in benchmark["conditions"]["options"], HAS_NATIVE_ENGINE)

    def test_make(self):
        self.start("Make", {"tool.c": self.PROGRAM, "Makefile": "NAME = tool\n.PHONY: all\nall: $(NAME)\n"})

    def test_cmake(self):
        self.start("CMake", {"main.c": self.PROGRAM, "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\n"
                             "project(tool C)\nadd_executable(${PROJECT_NAME}\n  main.c)\n"})

    @unittest.skipUnless(shutil.which("cargo"), "needs cargo")
    def test_cargo(self):
        self.start("Cargo", {"src/main.rs": "fn main() {}\n",
                             "Cargo.toml": '[package]\nname = "tool"\nversion = "0.1.0"\n'})

    def test_go(self):
        self.env["GOCACHE"] = self.env["XDG_CACHE_HOME"] + "/go"
        # The collector stays on only where the threads can take turns.
        is_wrong = "debug.SetGCPercent(50) " + ("< 0" if HAS_NATIVE_ENGINE else ">= 0")
        program = ('package main\n\nimport "runtime/debug"\n\n'
                   f'func main() {{\n\tif {is_wrong} {{\n\t\tpanic("the collector")\n\t}}\n}}\n')
        self.start("Go", {"cmd/tool/main.go": program, "go.mod": "module example\n"})

    @unittest.skipUnless(HAS_NATIVE_ENGINE and shutil.which("node"), "needs the engine and node")
    def test_node(self):
        self.write("package.json", '\ufeff{"name": "tool", "bin": {"tool": "lib/tool.js"}}')
        self.write("lib/tool.js", "[3, 1, 2].sort();")
        self.assertIn("node project", self.whittle("init").stdout)
        benchmark = self.whittle_json("run")
        self.assertEqual((benchmark["name"], benchmark["status"]), ("tool.js", "ok"))
        self.assertIn("--schedule=eager", benchmark["conditions"]["options"])

    def test_node_with_a_build_script(self):
        self.write("package.json", '{"scripts": {"build": "make"}}')
        self.whittle("init")
        self.assertIn('build = "npm run build"', (self.dir / "whittle.toml").read_text())

    def test_java(self):
        self.write("pom.xml", "<project/>")
        self.assertIn("in place of target/app.jar", self.whittle("init").stdout)
        written = (self.dir / "whittle.toml").read_text()
        java, *flags, jar_option, jar = tomllib.loads(written)["benchmark"][0]["command"]
        self.assertEqual((java, jar_option, jar), ("java", "-jar", "target/app.jar"))
        self.assertIn("-XX:-UsePerfData", flags)
        self.assertEqual('schedule = "eager"' in written, HAS_NATIVE_ENGINE)

    @unittest.skipUnless(shutil.which("javac"), "needs a JDK")
    def test_a_longer_loop_in_java_does_not_change_what_is_compiled(self):
        self.write("pom.xml", "<project/>")
        self.whittle("init")
        *java, _, _ = tomllib.loads((self.dir / "whittle.toml").read_text())["benchmark"][0]["command"]
        self.write("Loop.java", """class Loop {
            static int sum;
            static void warm(int steps) { for (int step = 0; step < steps; step++) sum += step; }
            static void hot() { sum++; }
            public static void main(String[] steps) {
                for (int call = 0; call < 120; call++) warm(Integer.parseInt(steps[0]));
                for (int call = 0; call < 30000; call++) hot();
            } }""")
        self.execute("javac", "Loop.java")
        for steps in ("1", "30"):
            log = self.execute(*java, "-Xbatch", "-XX:+PrintCompilation", "Loop", steps).stdout
            self.assertEqual(re.findall(r"(\d) +Loop::(\w+)", log), [("1", "hot")])

    def test_an_existing_file_is_kept(self):
        self.write("whittle.toml", "mine")
        self.whittle("init", status=2)
        self.assertEqual((self.dir / "whittle.toml").read_text(), "mine")


if __name__ == "__main__":
    main()
