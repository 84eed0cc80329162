"""Inclusive cost by call site, and --blame."""

import re
from collections import Counter

from guests import EVERYTHING, OPTIMISATIONS
from scenario import BUILD, ROOT, main
from tagged import TaggedScenario


def spin(rounds):
    return 2 * rounds + 1


class Lines(TaggedScenario):
    def setUp(self):
        super().setUp()
        self.program = self.build_tagged("calls.c", "-Wl,-z,now")
        self.measure(self.program, options=("--calls", "--hermetic"))

    def callees(self, *options):
        return {tag: {callee["name"]: (callee["calls"], callee["inclusive"]["Ir"])
                      for callee in line.get("callees", [])}
                for tag, line in self.annotated(*options).items()}

    def test_each_site_has_its_own_calls_and_cost_however_the_code_is_translated(self):
        callees = self.callees()
        self.assertEqual([callees[tag] for tag in ("short", "long", "tail", "leaf")],
                         [{"spin": (1, spin(100))}, {"spin": (1, spin(9000))}, {"spin": (1, spin(400))},
                          {"spin": (64, 64 * spin(50))}])
        for options, disabled in ((EVERYTHING, ""), *((("--calls",), name) for name in OPTIMISATIONS)):
            with self.subTest(options=options, disabled=disabled):
                self.measure(self.program, options=(*options, "--hermetic"),
                             env={**self.env, "WHITTLE_DISABLE": disabled})
                self.assertEqual(self.callees(), callees)

    def test_a_handler_is_part_of_a_call_and_another_coroutine_is_not(self):
        callees = self.callees()
        self.assertAlmostEqual(callees["raise"]["raise"][1], spin(10_000), delta=200)
        self.assertAlmostEqual(callees["second visit"]["visit_side"][1], spin(3000), delta=200)
        self.assertGreater(callees["exit"]["finish"][1], spin(7000) + 200, "a call that never returns has its cost")

    def test_the_lines_of_a_recursive_function_add_up_to_its_inclusive_cost(self):
        callees = self.callees()
        self.assertEqual((callees["left"], callees["right"]), ({"tree": (63, 0)},) * 2)
        rows = self.report("line")["rows"]
        self.assertEqual(sum(row["inclusive"]["Ir"] for row in rows if row["name"] == "tree"),
                         self.rows("function")["tree"]["inclusive"]["Ir"])

    def test_only_the_call_that_leads_back_into_its_caller_loses_that_cost(self):
        calls = {"plain": "other(1000, 0);", "leads back": "other(10, 1);", "plain again": "other(300, 0);"}
        for order in (list(calls), ["leads back", "plain", "plain again"]):
            self.tags = {number: tag for number, tag in enumerate(order, 5)}
            self.source = self.write("cycle.c", """volatile int sink; void outer(int);
                static void spin(int rounds) { while (rounds--) ++sink; }
                __attribute__((noipa)) void other(int rounds, int back) { spin(rounds); if (back) outer(1); ++sink; }
                __attribute__((noipa)) void outer(int is_inner) { if (is_inner) return spin(100000);
                %s
                ++sink; }
                int main(void) { outer(0); }""" % "\n".join(calls[tag] for tag in order))
            self.measure(self.build(self.source), options=("--calls",))
            found = {tag: line["callees"][0] for tag, line in self.annotated().items()}
            self.assertEqual({tag for tag in found if found[tag]["recursive"]}, {"leads back"})
            cost = {tag: found[tag]["inclusive"]["Ir"] for tag in found}
            round_cost, rest = divmod(cost["plain"] - cost["plain again"], 700)
            self.assertEqual(rest, 0)
            self.assertAlmostEqual(cost["leads back"], cost["plain"] - 990 * round_cost, delta=8)

    def test_an_inlined_function_has_the_cost_of_its_calls(self):
        lines, function = self.lines(), self.rows("function")["format"]
        calls, cost = self.callees()["sprintf"]["sprintf"]
        self.assertEqual(calls, 1000)
        self.assertEqual(function["inclusive"]["Ir"], function["self"]["Ir"] + cost)
        self.assertNotIn("inclusive_at_least", function)
        self.assertEqual(lines["format"]["inclusive"]["Ir"],
                         lines["format"]["self"]["Ir"] + function["inclusive"]["Ir"])
        self.assertRegex(self.whittle("report", self.profile, "--function", "format").stdout,
                         r"1,000  sprintf +calls.c:")
        self.assertIn("=> sprintf (1,000 calls)", self.whittle("annotate", self.profile).stdout)

    def test_json_has_the_lines_that_are_hot_by_their_own_cost(self):
        def costs(*options):
            file, = (file for file in self.whittle_json("annotate", self.profile, *options)["files"]
                     if file["file"].endswith(self.source.name))
            return sorted((line["self"]["Ir"] for line in file["lines"]), reverse=True)

        self.assertEqual(costs("--limit", "3"), costs()[:3])

    def test_blame_gives_a_line_its_library_code_but_not_what_that_calls_back(self):
        report = self.whittle_json("report", self.profile, "--by", "line", "--blame")
        self.assertEqual(sum(row["self"]["Ir"] for row in report["rows"]), self.report()["totals"]["Ir"])
        self.assertNotIn("(other library code)", [row["name"] for row in report["rows"]])
        blamed, lines = self.tagged(report["rows"]), self.lines()
        self.assertEqual(blamed["sprintf"]["self"], lines["sprintf"]["inclusive"])
        self.assertEqual(blamed["sprintf"]["runs"], 1000)
        self.assertAlmostEqual(blamed["cheap sort"]["self"]["Ir"], blamed["dear sort"]["self"]["Ir"], delta=1500)
        self.assertGreater(lines["dear sort"]["inclusive"]["Ir"], 20 * blamed["dear sort"]["self"]["Ir"])
        self.assertEqual(self.annotated("--blame")["sprintf"]["self"], blamed["sprintf"]["self"])

    def test_diff_has_both_views_and_rows_for_an_editor(self):
        self.profile.rename(self.dir / "old")
        self.write(self.source.name, self.source.read_text().replace('"%d"', '"%9d"'))
        self.measure(self.build(self.source, "-Wl,-z,now"), options=("--calls", "--hermetic"))
        blamed = self.whittle_json("diff", "old", self.profile, "--blame")
        first = blamed["lines"][0]
        self.assertEqual(self.tags[first["new_line"]], "sprintf")
        self.assertAlmostEqual(first["delta"], blamed["delta"], delta=blamed["delta"] / 100)
        inclusive = self.whittle_json("diff", "old", self.profile, "--inclusive")
        self.assertIn(first["delta"],
                      [line["delta"] for line in inclusive["lines"] if self.tags.get(line["new_line"]) == "format"])
        self.assertEqual(self.whittle("diff", "old", self.profile, "--blame", "--quickfix", "-n", "1").stdout,
                         f"calls.c:{first['new_line']}: +{first['delta']:,} Ir in format\n")
        for by in ("line", "function", "branch"):
            rows = self.whittle("report", self.profile, "--by", by, "--blame", "--quickfix", "-n", "3").stdout
            self.assertRegex(rows, r"\A(calls\.c:\d+: .*\n){3}\Z")

    def test_views_say_what_they_need(self):
        self.measure(self.program)
        for words, need in ((("--blame",), "--calls"), (("--by", "allocation"), "--heap"),
                            (("--event", "Peak"), "--heap"),
                            (("--event", "Estimate"), "--cache-sim"), (("--by", "file", "--quickfix"), "--by line")):
            self.assertIn(need, self.whittle("report", self.profile, *words, status=2).stderr)

    def test_the_estimate_weighs_misses_and_says_what_it_is(self):
        self.measure(self.program, options=EVERYTHING)
        report = self.whittle_json("report", self.profile, "--event", "Estimate", "--blame")
        for costs in (report["totals"], *(row["self"] for row in report["rows"] if row["name"] == "format")):
            weights = {"Ir": 1, "I1mr": 15, "D1mr": 15, "D1mw": 15, "ILmr": 150, "DLmr": 150, "DLmw": 150, "Bcm": 30,
                       "Bim": 30}
            self.assertEqual(costs["Estimate"], sum(costs[event] * weight for event, weight in weights.items()))
        self.assertIn("is no measurement", self.whittle("report", self.profile, "--event", "Estimate").stdout)


def call_sites(text, program):
    """{address: (calls, cost)} for the calls that the program makes of its own functions, from a Callgrind file."""
    names, calls, costs = {}, Counter(), Counter()
    events = [name for name in re.search(r"^events: (.*)", text, re.M)[1].split() if name in ("Ir", "Rep")]
    caller = callee = times = None
    for line in text.splitlines():
        if named := re.match(r"(c?ob)=(\(\d+\))? ?(.*)", line):
            name = names.setdefault(named[2], named[3]) if named[2] else named[3]
            caller, callee = (name, None) if named[1] == "ob" else (caller, name)
        elif line.startswith("calls="):
            times = int(line[6:].split()[0])
        elif times is not None:
            address, _, *cost = line.split()
            if caller == (callee or caller) == str(program):
                calls[address] += times
                costs[address] += sum(map(int, cost[:len(events)]))
            callee = times = None
    return {address: (calls[address], costs[address]) for address in calls}


class BesideCallgrind(TaggedScenario):
    def both(self, program, *arguments):
        self.measure(program, *arguments, options=("--calls",))
        self.execute("valgrind", "--tool=callgrind", "--vex-guest-chase=no", "--dump-instr=yes", "--compress-pos=no",
                     "--separate-recs=1", "--skip-plt=no", "--callgrind-out-file=theirs", program, *arguments)
        ours = self.whittle("export", self.profile, "--format", "callgrind").stdout
        return call_sites(ours, program), call_sites((self.dir / "theirs").read_text(), program)

    def test_a_program_with_no_library(self):
        functions = "".join(f"""__attribute__((noipa)) long f{number}(long n) {{
              for (int i = 0; i < {number % 3 + 1}; ++i) n += f{number + 1}(n & 7);
              if (n & 1) __asm__ volatile("rep stosb" : "+D"((char*){{bytes}}), "+c"((long){{n & 63}}) :: "memory");
              return n & 2 ? f{number + 2}(n + 1) : n + f{number + 1}(n + 3); }}\n""" for number in reversed(range(10)))
        leaves = "".join(f"__attribute__((noipa)) long f{number}(long n) {{ return n * {number}; }}\n"
                         for number in (10, 11))
        source = self.write("own.c", f"""char bytes[64] = {{1}};\n{leaves}{functions}
            void _start(void) {{ f0(1); f0(2); __asm__ volatile("syscall" :: "a"(60), "D"(0)); }}""")
        ours, theirs = self.both(self.build(source, "-nostdlib", "-static"))
        self.assertGreater(len(ours), 25)
        self.assertEqual(ours, theirs)

    def test_sqlite(self):
        self.execute(ROOT / "examples/sqlite/build.sh")
        ours, theirs = self.both(BUILD / "sqlite/workload", "--size", "1", "--memory")
        # The two show the C library different processors, so a callee that reaches it costs what it will.
        same_calls = [address for address in theirs if ours.get(address, (0,))[0] == theirs[address][0]]
        self.assertGreater(len(same_calls), 0.99 * len(theirs))
        self.assertGreater(sum(ours[address] == theirs[address] for address in same_calls), 1000)


if __name__ == "__main__":
    main()
