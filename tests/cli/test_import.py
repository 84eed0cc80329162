"""Cachegrind and Callgrind files, as their producers write them and as people pass them on."""

import collections
import csv
import gzip
import unittest

from programs import MAIN, MIX, PROGRAM, ProgramScenario, replaced, with_extra_store
from scenario import ROOT, main

PUBLIC_PROFILES = ROOT.parent / "shared/profiles"
SAMPLE = """\
# callgrind format
version: 1
positions: line
events: Ir Dr
fl=(1) a.c
fn=(1) main
16 20 4
cfn=(2) parse
calls=3 50
+1 400 90
fn=(2)
50 300 90
+2 100
"""


class Import(ProgramScenario):
    def costs(self, profile, **options):
        return {row["name"]: row["self"]["Ir"] for row in self.whittle_json("report", profile, **options)["rows"]}

    def valgrind(self, tool, folder, *options):
        profile = self.dir / f"{folder}.{tool}"
        self.execute("valgrind", f"--tool={tool}", f"--{tool}-out-file={profile}", *options, "./app",
                     cwd=self.dir / folder)
        return profile

    @unittest.skipUnless(PUBLIC_PROFILES.is_dir(), "the public profiles are not beside the checkout")
    def test_public_files_give_their_known_totals_in_every_command(self):
        with open(PUBLIC_PROFILES / "INDEX.tsv", newline="") as index:
            known = list(csv.reader(index, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
        self.assertTrue(known)
        for name, _, _, _, event, total, top, top_cost, _ in known:
            with self.subTest(name):
                path = PUBLIC_PROFILES / name
                report = self.whittle_json("report", path)
                self.assertEqual((report["events"][0], report["totals"][event]), (event, int(total)))
                by_name = collections.Counter()
                for row in report["rows"]:
                    by_name[row["name"]] += row["self"][event]
                self.assertEqual(by_name[top], int(top_cost))
                self.assertEqual(self.whittle_json("annotate", path)["totals"], report["totals"])
                self.assertEqual(self.whittle_json("diff", path, path)["lines"], [])
                for format in "cachegrind", "callgrind":
                    self.whittle("export", path, "--format", format, "-o", "copy")
                    self.assertEqual(self.whittle_json("report", "copy")["totals"], report["totals"])
                    self.assertEqual(self.whittle_json("diff", path, "copy")["delta"], 0)
                stacks = self.whittle("export", path, "--format", "folded").stdout.splitlines()
                self.assertEqual(sum(int(stack.rsplit(" ", 1)[1]) for stack in stacks), int(total))

    def test_saved_and_sent_forms_read_alike(self):
        expected = {"parse": 400, "main": 20}
        for content in [SAMPLE, SAMPLE.replace("\n", "\r\n"), "\ufeff" + SAMPLE, SAMPLE.rstrip(),
                        SAMPLE.replace(" ", " \t").replace("\n", " \n\n"), gzip.compress(SAMPLE.encode())]:
            self.assertEqual(self.costs(self.write("odd \udcff name", content)), expected)
        self.assertEqual(self.costs("/dev/stdin", input=SAMPLE), expected)

    def test_parts_add_up(self):
        second = SAMPLE.replace("events: Ir Dr", "part: 2\nevents: Dr Ir")
        self.assertEqual(self.costs(self.write("parts", SAMPLE + second)), {"parse": 490, "main": 24})

    def test_a_malformed_file_gets_its_line_and_the_cause(self):
        for old, new, message in [
            ("16 20 4", "16 2x 4", "bad:7: expected a whole number, found `2x`"),
            ("16 20 4", "16 20 4 1", "bad:7: more counts than"),
            ("16 20 4", "16 99999999999999999999", "bad:7: the counts reach 2^62"),
            ("fn=(2)\n", "fn=(3)\n", "bad:11: the name (3) is used before"),
            ("+1 400 90\n", "", "bad:10: `calls=` must be followed by a cost line"),
            ("cfn=(2) parse\n", "", "bad:8: `calls=` has no `cfn=`"),
            ("version: 1", "version: 2", "bad:2: format version `2` is unknown"),
            ("events: Ir Dr\n", "", "bad:6: not a profile"),
        ]:
            self.write("bad", replaced(SAMPLE, old, new))
            self.assertIn(message, self.whittle("report", "bad", status=2).stderr)
        for content, cause in [("", "it is empty"), (SAMPLE.replace("\n", "\r"), "lone CR")]:
            self.assertIn(cause, self.whittle("report", self.write("bad", content), status=2).stderr)
        self.write("bad", gzip.compress(SAMPLE.encode())[:-20])
        self.assertIn("gzip data is damaged or cut short", self.whittle("report", "bad", status=2).stderr)

    def test_a_real_callgrind_file_shows_its_graph(self):
        self.build("old", PROGRAM)
        old = self.valgrind("callgrind", "old", "--dump-instr=yes", "--collect-jumps=yes")
        rows = {row["name"]: row for row in self.whittle_json("report", old)["rows"]}
        self.assertEqual(rows["mix"]["calls"], 5000)
        self.assertEqual(rows["hash_range"]["inclusive"]["Ir"],
                         rows["hash_range"]["self"]["Ir"] + rows["mix"]["self"]["Ir"])
        self.assertIn(f";main;hash_range;mix {rows['mix']['self']['Ir']}\n",
                      self.whittle("export", old, "--format", "folded").stdout)
        self.assertRegex(self.whittle("annotate", old, "count_down").stdout, r"700 .* result = from;")

        self.build("new", {**PROGRAM, "main.c": replaced(MAIN, "5000", "9000"), "mix.c": with_extra_store(MIX)})
        self.assertRegex(self.whittle("diff", old, self.valgrind("callgrind", "new")).stdout,
                         r"mix .* called more often \(5,000 -> 9,000\), costs more per call")

    def test_a_cachegrind_file_that_is_cut_short_is_incomplete(self):
        self.build("one", PROGRAM)
        whole = self.valgrind("cachegrind", "one", "--cache-sim=no")
        self.assertTrue(self.whittle_json("report", whole)["complete"])
        cut = self.write("cut", "".join(whole.read_text().splitlines(keepends=True)[:-30]))
        self.assertFalse(self.whittle_json("report", cut)["complete"])


class FilesNamedOnlyAsInlined(ProgramScenario):
    def test_functions_of_one_name_stay_apart_and_are_called_by_their_file(self):
        for key in "fi", "fe":
            profile = self.write("old.out", f"events: Ticks\n{key}=cache.py\nfn=load\n12 30\n"
                                 "cfl=store.py\ncfn=load\ncalls=4 40\n13 500\n\n"
                                 f"{key}=store.py\nfn=load\n40 500\n")
            rows = self.whittle_json("report", profile)["rows"]
            found = [(row["file"], row["self"]["Ticks"], row["inclusive"]["Ticks"], row["calls"]) for row in rows]
            self.assertEqual(found, [("store.py", 500, 500, 4), ("cache.py", 30, 530, 0)])

    def test_an_inlined_file_is_not_the_next_functions_where_files_are_named(self):
        profile = self.write("new.out", "events: Ir\nfl=a.c\nfn=first\nfi=a.h\n1 9\nfn=second\n2 5\n")
        self.assertEqual([row["file"] for row in self.whittle_json("report", profile)["rows"]], ["a.c", "a.c"])


if __name__ == "__main__":
    main()
