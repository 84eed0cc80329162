"""What must hold for every harness, tested on a suite that knows nothing of whittle."""

import json
import os
from pathlib import Path

# `make test-harnesses` names a prefix with current releases, whose bin/ is first on PATH. Otherwise Debian's are used.
PREFIX = Path(os.environ["WHITTLE_TEST_PREFIX"]) if "WHITTLE_TEST_PREFIX" in os.environ else None


class HarnessContract:
    """A mixin for a `RepositoryScenario`. The subclass sets these, and writes `suite`."""

    harness = ""
    build = ""            # A shell command.
    command = ()
    keys = ""             # Any further lines of the [[benchmark]].
    ignored = ""          # For .gitignore.
    iterations = 10
    known_case = ""       # One iteration of its body takes `known_cost` instructions.
    known_cost = 0
    most_overhead = 20    # Of the harness's own loop, in each iteration.
    dearer_case = ""

    def suite(self, set_up, is_dearer):
        """The files of 20 benchmarks, which do `set_up` times some work before their timers start.

        With `is_dearer`, one new line, which says PLANTED, makes `dearer_case` and no other about 1% dearer.
        """
        raise NotImplementedError

    def commit_suite(self):
        config = (f"build = {json.dumps(self.build)}\n\n[[benchmark]]\nname = \"suite\"\n"
                  f"command = {json.dumps(list(self.command))}\nharness = \"{self.harness}\"\n{self.keys}\n")
        return self.commit("Add a suite", {**self.suite(1, False), "whittle.toml": config, ".gitignore": self.ignored})

    def test_only_the_timed_part_is_counted_and_it_repeats(self):
        self.commit_suite()
        report = self.whittle_json("run", "--repeat", "10")
        self.assertEqual((report["warnings"], report["complete"], report["repeatable"]), ([], True, True))
        self.assertEqual((report["repeat"]["runs"], report["repeat"]["identical"]), (10, True))
        cases = {case["name"]: case for case in report["cases"]}
        self.assertEqual([case["iterations"] for case in cases.values()], [self.iterations] * 20)
        self.assertEqual(sum(case["totals"]["Ir"] for case in cases.values()), report["totals"]["Ir"])
        overhead = cases[self.known_case]["totals"]["Ir"] / self.iterations - self.known_cost
        self.assertTrue(0 <= overhead <= self.most_overhead, overhead)

        for name, content in self.suite(10, False).items():
            self.write(name, content)
        self.assertEqual(self.whittle_json("run")["cases"], report["cases"])

    def test_one_dearer_benchmark_fails_alone_and_is_followed(self):
        start = self.commit_suite()
        self.branch()
        self.commit("Docs", {"README.md": "Words\n"})
        files = self.suite(1, True)
        culprit = self.commit("Slower", files)
        [place] = [(os.path.basename(name), number) for name, content in files.items()
                   for number, line in enumerate(content.splitlines(), 1) if "PLANTED" in line]

        check = self.whittle_json("check", "--against", "main", status=1)
        self.assertEqual(check["warnings"], [])
        cases = check["benchmarks"][0]["cases"]
        [failed] = [case for case in cases if case["verdict"] != "pass"]
        self.assertEqual((len(cases), failed["name"], failed["verdict"]), (20, self.dearer_case, "fail"))
        self.assertTrue(0.005 < failed["delta"] / failed["old"] < 0.02, failed)
        cause = check["causes"][0]
        self.assertEqual((os.path.basename(cause["file"]), cause["line"]), place)

        [step] = self.whittle_json("history", f"{start}..HEAD", "--case", self.dearer_case)["steps"]
        self.assertEqual(step["to"], culprit)
        self.assertAlmostEqual(step["delta"], failed["delta"], delta=1)
        [planted] = [line for line in step["lines"] if "PLANTED" in (line["text"] or "")]
        self.assertAlmostEqual(planted["delta"], step["delta"], delta=step["delta"] / 2 + 1)
        self.assertEqual(self.whittle_json("bisect", start, "HEAD")["culprits"], [culprit])
