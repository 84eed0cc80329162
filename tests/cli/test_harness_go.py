"""`--harness go`, with whichever release of Go is on PATH."""

import shlex

from go_guests import go_program, go_release, plain
from guests import GUESTS, GuestScenario
from harness_contract import HarnessContract
from programs import needs_native_engine
from repositories import RepositoryScenario
from scenario import WHITTLE, main

WORK = "guests/known.Work"
LEAVES = [f"Parent/size_{size}/leaf{again}" for size in (1, 2) for again in ("", "#01")]
QUICK = "-test.bench=Plain|Reset|Paused|Parent|Parallel|Loop$"


@needs_native_engine
class Contract(HarnessContract, RepositoryScenario):
    harness = "go"
    build = "go test -c -vet=off -o bench.test"
    command = ("./bench.test",)
    ignored = "/bench.test\n"
    known_case = "Benchmark0"
    known_cost = 1000
    dearer_case = "Benchmark7"

    def setUp(self):
        super().setUp()
        self.git("rm", "app.c")

    def suite(self, set_up, is_dearer):
        text = 'package bench\n\nimport ("guests/known"; "testing")\n\nvar sink int\nvar kept [][]byte\n'
        for number in range(20):
            loop = "b.Loop()" if number % 2 and go_release() >= 24 else "i := 0; i < b.N; i++"
            planted = "for j := 0; j < 2; j++ { sink += j } // PLANTED\n" if is_dearer and number == 7 else ""
            text += (f"func Benchmark{number}(b *testing.B) {{\n"
                     f"for i := 0; i < {set_up}00; i++ {{ known.Other(1000); kept = append(kept, make([]byte, i)) }}\n"
                     f"b.ResetTimer()\nfor {loop} {{\nknown.Work({499 + number})\n{planted}}}\n}}\n")
        shared = ("go.mod", "known/known.go", "known/known_amd64.s")
        return {"bench_test.go": text, **{name: (GUESTS / "go" / name).read_text() for name in shared}}


class Suite(GuestScenario):
    def cases(self, *arguments, options=(), flags=(), status=0):
        """{name: cost of an iteration}"""
        self.count(go_program("suite", *flags), *arguments, options=("--harness", "auto", *options), status=status)
        self.result = self.report()
        return {case["name"].removeprefix("Benchmark"): case["totals"]["Ir"] / case["iterations"]
                for case in self.result["cases"]}

    def functions(self, case):
        rows = self.whittle_json("report", self.profile, "--by", "symbol", "--case", "Benchmark" + case)["rows"]
        return {plain(row["name"]): row["self"]["Ir"] for row in rows}

    def foreign_functions(self, case):
        return {name for name in self.functions(case) if not name.startswith(("guests/suite.", "testing.(*B).runN"))}

    def assert_exact(self, case):
        self.assertEqual((self.functions(case)[WORK], self.foreign_functions(case)), (10 * 1000, {WORK}), case)

    def test_each_kind_is_counted_exactly_whatever_the_set_up(self):
        cases = self.cases()
        known = ["Plain", "Reset", "Paused", *LEAVES, "Parallel"]
        if go_release() >= 24:
            known += ["Loop", "LoopPaused"]
            self.assertLess(cases.pop("LoopCounted"), 1030)
        self.assertCountEqual(cases, [*known, "Long", "Collected", "Broken"])
        self.assertEqual(self.result["warnings"],
                         ["the benchmark BenchmarkSkipped was not counted, because it skipped itself"])
        self.assertEqual((self.result["complete"], self.result["repeatable"]), (True, True))
        for name in known:
            self.assert_exact(name)
            self.assertLessEqual(cases[name], 1020, name)
        self.assertEqual(self.foreign_functions("Long"), set())
        self.assertIn("runtime.gcDrain", self.functions("Collected"))

        others = self.cases(options=("--env", "SET_UP=1500"))
        for name in [*known, "Long"]:
            self.assertEqual(others[name], cases[name], name)

    def test_the_suites_own_flags(self):
        cases = self.cases(QUICK)
        self.assertEqual(self.cases(QUICK, "-test.count=3", "-test.benchtime=7x", "-test.v"), cases)
        self.assertEqual(self.cases("-test.bench=Plain|Loop$", "-test.benchtime=10ms")["Plain"], cases["Plain"])
        self.assertCountEqual(self.cases("-test.bench", "./size_2"), LEAVES[2:])
        self.assertEqual((self.result["warnings"], self.result["complete"]), ([], True))

    def test_each_further_number_of_processors_is_a_case(self):
        cases = self.cases("-test.bench=Plain|Parallel", "-test.cpu=1,4", "-test.count=2", options=("--cpus", "4"))
        self.assertCountEqual(cases, ["Plain", "Plain-4", "Parallel", "Parallel-4"])
        self.assertEqual(cases["Plain"], cases["Plain-4"])
        self.assert_exact("Parallel-4")

    def test_other_options_change_no_count(self):
        cases = self.cases(QUICK)
        for options in ("--calls", "--cache-sim", "--branch-sim"), ("--schedule", "free"), ("--seed", "3"):
            self.assertEqual(self.cases(QUICK, options=options), cases, options)
        self.assertEqual(self.cases(QUICK, flags=("-ldflags=-s -w",)), cases)
        self.assertEqual(self.cases(QUICK, options=("--region", WORK + ".abi0")),
                         {f"{name}/{WORK}.abi0": 1000 for name in cases})
        self.assertEqual(self.cases(QUICK, options=("--only-case", "BenchmarkPaused")), {"Paused": cases["Paused"]})
        self.assertCountEqual(self.cases(QUICK, options=("--iterations", "1")), cases)
        self.assertEqual(self.functions("Plain")[WORK], 1000)

    def test_a_benchmark_that_fails_has_no_case(self):
        cases = self.cases("-test.bench=Plain|Broken|LoopCounted", options=("--env", "BREAK=1"), status=1)
        self.assertEqual(list(cases), ["Plain"])
        self.assertIn("the benchmark BenchmarkBroken was not counted, because it failed", self.result["warnings"])

    def test_mistakes(self):
        suite = go_program("suite")
        go = ("--harness", "go")
        self.assertIn("no benchmark of Go ran", self.count(suite, "-test.bench=None", options=go, status=125).stderr)
        once = self.count(suite, "-test.bench=Plain", "-test.benchtime=1x", options=go, status=125)
        self.assertIn("did not finish a second pass", once.stderr)
        self.count(suite, "-test.run=None", "-test.bench=Plain", "-test.benchtime=5x")
        self.assertIn("add --harness go", " ".join(self.report()["warnings"]))

    def test_a_program_that_the_set_up_runs_is_no_part_of_the_case(self):
        self.write("go.mod", "module example\n")
        self.write("a_test.go", 'package a\n\nimport ("os/exec"; "testing")\n\nfunc BenchmarkA(b *testing.B) {\n'
                                'exec.Command("/bin/true").Run()\nb.ResetTimer()\nfor i := 0; i < b.N; i++ {}\n}\n')
        self.whittle("init")
        [case] = self.whittle_json("run")["cases"]
        self.assertLess(case["totals"]["Ir"], 200)

    def test_a_benchmark_that_divides_its_iterations_gets_a_warning(self):
        self.write("go.mod", "module example\n")
        self.write("a_test.go", 'package a\n\nimport "testing"\n\nfunc BenchmarkA(b *testing.B) {\n'
                                "\tn := int32(b.N / 100)\n\tb.ResetTimer()\n\tfor ; n > 0; n-- {}\n}\n")
        self.whittle("init")
        self.assertIn("a_test.go:6 divides b.N", self.whittle("run").stderr)
        self.assertNotIn("divides", self.whittle("run", "--iterations", "10000").stderr)

    def test_init_finds_each_package_and_runs_it_in_its_own_folder(self):
        benchmark = ('package {0}\n\nimport ("os"; "testing")\n\nfunc BenchmarkIn{0}(b *testing.B) {{\n'
                     'for i := 0; i < b.N; i++ {{ '
                     'if _, err := os.Stat("{0}_test.go"); err != nil {{ b.Fatal(err) }} }}\n}}\n')
        self.write("go.mod", "module example\n")
        self.write("top_test.go", benchmark.format("top"))
        self.write("a/deep/deep_test.go", benchmark.format("deep"))
        self.assertIn("2 benchmark suites", self.whittle("init").stdout)
        suites = self.whittle_json("run")["benchmarks"]
        self.assertEqual([[case["name"] for case in suite["cases"]] for suite in suites],
                         [["BenchmarkIntop"], ["BenchmarkIndeep"]])

    def test_go_test_is_answered_with_commands_that_work(self):
        self.execute("cp", "-r", f"{GUESTS}/go/.", self.dir)
        typed = ("go", "test", "-run", "^$", "-bench", "Plain|Reset", "-vet=off", "./suite")
        refusal = self.count(*typed, options=("--harness", "go"), status=125)
        build, run = map(shlex.split, refusal.stderr.splitlines()[-2:])
        self.execute(*build)
        self.execute(WHITTLE, "run", "-o", self.profile, *run[2:])
        self.assertCountEqual([case["name"] for case in self.report()["cases"]], ["BenchmarkPlain", "BenchmarkReset"])


if __name__ == "__main__":
    main()
