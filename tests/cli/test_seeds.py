"""`--seeds`, and the verdicts of a benchmark that has several."""

import json
import statistics

from programs import needs_native_engine
from repositories import RepositoryScenario
from scenario import main

# The work, and the output, depend on the seed.
DICE = """\
#include <stdio.h>
#include <sys/random.h>

volatile unsigned sink;

__attribute__((noinline)) static void roll(unsigned times) {
  while (times-- != 0) sink = times;
}

int main(void) {
  unsigned char luck;
  getrandom(&luck, 1, 0);
  roll(100000 + 100 * luck);
  /* more */
  printf("%d\\n", luck);
}
"""
CHECK = ("check", "--against", "main")


@needs_native_engine
class SeedScenario(RepositoryScenario):
    def setUp(self):
        super().setUp()
        self.configure("seeds = 7")
        self.edit("")
        self.base = self.commit("Roll dice", {})

    def edit(self, statement):
        self.write("app.c", DICE.replace("/* more */", statement))


class Run(SeedScenario):
    def run_json(self, *options, **how):
        return json.loads(self.whittle("run", "--hermetic", "--json", *options, "--", "./app", **how).stderr)

    def test_the_profile_is_the_median_of_the_single_runs(self):
        self.execute("make")
        single = {seed: self.run_json("--seed", seed)["totals"]["Ir"] for seed in range(3, 7)}
        median = statistics.median_low(single.values())
        report = self.run_json("--seed", 3, "--seeds", 4)
        seeds = report["seeds"]
        self.assertEqual({run["seed"]: run["totals"]["Ir"] for run in seeds["by_seed"]}, single)
        self.assertEqual(seeds["totals"]["Ir"],
                         {"min": min(single.values()), "max": max(single.values()), "median": median})
        self.assertEqual((single[seeds["median_seed"]], self.whittle_json("report")["totals"]["Ir"]), (median, median))
        self.assertEqual(seeds["functions"][0]["name"], "roll")
        self.assertEqual(report["conditions"]["options"], ["--hermetic", "--seed=3", "--seeds=4"])
        self.assertIs(report["repeatable"], True)
        self.assertRegex(self.whittle("run", "--hermetic", "--seed", 3, "--seeds", 4, "--", "./app").stderr,
                         rf"(?s)4 seeds: the median is {median:,} Ir, under seed {seeds['median_seed']}\..* roll\n")

    def test_repeat_runs_the_whole_set_again(self):
        result = self.whittle("run", "--hermetic", "--seeds", 3, "--repeat", 2, "--", "echo", "ran")
        self.assertEqual(result.stdout, "ran\n" * 6)
        self.assertIn("3 seeds: identical.\n2 runs: identical.", result.stderr)

    def test_a_failure_names_its_seed(self):
        self.edit("if (luck % 2 == 0) return 3;")
        self.assertRegex(self.whittle("run", status=125).stderr, r"hash: under seed \d, the benchmark .* status 3")
        report = self.run_json("--seeds", 7, status=None)
        self.assertNotIn("seeds", report)
        self.assertRegex(" ".join(report["warnings"]), r"under seed \d, so the runs were not compared")

    def test_seeds_need_a_hermetic_run(self):
        self.assertIn("without --hermetic", self.whittle("run", "--seeds", 2, "--", "true", status=125).stderr)


class Gate(SeedScenario):
    def setUp(self):
        super().setUp()
        self.branch()

    def test_a_small_rise_passes_however_far_apart_the_seeds_are(self):
        self.edit("sink = 1;")
        check = self.whittle_json(*CHECK)
        self.assertEqual((check["verdict"], check["warnings"]), ("pass", []))
        pairs = check["benchmarks"][0]["budgets"][0]["by_seed"]
        self.assertEqual([pair["delta"] for pair in pairs], [1] * 7)
        self.assertGreater(max(pair["old"] for pair in pairs), 1.01 * min(pair["old"] for pair in pairs))

    def test_a_rise_under_every_seed_fails_until_the_suggested_trailer_accepts_the_worst(self):
        self.edit("roll(1000 + 10 * luck);")
        trailer = self.whittle(*CHECK, status=1).stdout.splitlines()[-1].strip()
        self.commit(f"Slower\n\n{trailer}", {})
        self.assertEqual(self.whittle_json(*CHECK)["verdict"], "accepted")

    def test_a_rise_under_some_seeds_is_unsteady(self):
        self.edit("if (luck % 2 == 0) roll(10000);")
        check = self.whittle_json(*CHECK)
        self.assertEqual((check["verdict"], check["benchmarks"][0]["verdict"]), ("unsteady", "unsteady"))
        text = self.whittle(*CHECK, "--markdown", self.outside / "comment.md").stdout
        markdown = (self.outside / "comment.md").read_text()
        self.assertIn("### whittle: unsteady", markdown)
        for report in text, markdown:
            self.assertRegex(report, r"(?s)unsteady.*Ir, best seed.*Ir, worst seed.*does not fail the check")

    def test_history_and_bisect_use_the_median(self):
        self.edit("roll(100 * (255 - luck) * (luck % 3));")
        culprit = self.commit("Shuffle", {})
        pairs = self.whittle_json(*CHECK, status=None)["benchmarks"][0]["budgets"][0]["by_seed"]
        medians = [statistics.median_low(pair[side] for pair in pairs) for side in ("old", "new")]
        bisection = self.whittle_json("bisect", self.base, culprit)
        self.assertEqual([bisection["old"], bisection["new"], bisection["culprits"]], [*medians, [culprit]])
        self.assertIn(f"{medians[1]:,}", self.whittle("history", "main..topic").stdout)


if __name__ == "__main__":
    main()
