"""The command `advise`: what it prints, and what it makes of profiles that lack something."""

import re
import shutil

from guests import GUESTS
from programs import needs_native_engine
from scenario import ROOT, Scenario, main

TWO_FAULTS = """\
#include <stdio.h>
#include "whittle.h"
__attribute__((noipa)) long twice(long value) { return value * 2; }
int main(void) {
  FILE* zeros = fopen("/dev/zero", "r");
  long sum = 0;
  WHITTLE_REGION_BEGIN("reading");
  for (long index = 0; index < 200000; ++index) sum += getc(zeros);
  WHITTLE_REGION_END();
  WHITTLE_REGION_BEGIN("doubling");
  for (long index = 0; index < 200000; ++index) sum += twice(index);
  WHITTLE_REGION_END();
  return sum == 0;
}
"""


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def options(report):
    return [spot["option"] for spot in report["more_with"]]


class Stored(Scenario):
    def test_the_first_format_has_no_branches(self):
        report = self.whittle_json("advise", ROOT / "tests/samples/format-1/edited.whittle")
        self.assertEqual(options(report), ["--engine native"])
        self.assertIn("no branch counts", report["more_with"][0]["text"])

    def test_a_foreign_file_still_shows_the_loader(self):
        self.write("out", "events: Ir\nfl=a.c\nfn=main\n3 5000\nfl=dl.c\nfn=do_lookup_x\n9 90000\nsummary: 95000\n")
        [finding] = self.whittle_json("advise", "out")["findings"]
        self.assertEqual([finding[key] for key in ("kind", "function", "line", "at_most")],
                         ["dynamic-loader", "main", 3, 90000])
        self.assertIn("no instructions", self.whittle("advise", "out").stdout)

    def test_nothing_found_says_where_to_look(self):
        self.write("out", "events: Ir\nfl=a.c\nfn=main\n3 5000\nsummary: 5000\n")
        self.assertIn("whittle report", self.whittle("advise", "out").stdout)

    def test_mistakes(self):
        self.write("out", "events: Cycles\nfl=a.c\nfn=main\n3 5\nsummary: 5\n")
        for arguments, words in [((), "does not count instructions"), (("--kind", "slow"), "saved-registers"),
                                 (("-n", "-1"), "--limit"), (("--json", "--quickfix"), "choose one")]:
            self.assertIn(words, self.whittle("advise", "out", *arguments, status=2).stderr)


@needs_native_engine
class Measured(Scenario):
    def measure(self, *run_options, flags=("-g",), name="app.c"):
        self.write(name, TWO_FAULTS)
        self.execute("gcc", "-O2", *flags, "-I", ROOT / "include", name, "-o", "app")
        self.whittle("run", "-q", *run_options, "--", "./app")

    def test_the_last_run_largest_first(self):
        self.measure()
        report = self.whittle_json("advise")
        self.assertEqual([(each["kind"], each["function"], each["line"]) for each in report["findings"]],
                         [("small-reads", "main", 8), ("tiny-function", "twice", 3), ("plt-stubs", "main", 8)])
        self.assertEqual(report["findings"][0]["counts"]["calls"], 200000)
        text = self.whittle("advise", "-n", "1").stdout
        self.assertRegex(text, rf"up to ~{report['findings'][0]['at_most']:,} \(\d+%\) +app.c:8 +main +small-reads\n")
        self.assertIn("1 of 3 findings", text)
        self.assertEqual(kinds(self.whittle_json("advise", "--kind", "plt-stubs", "--kind", "tiny-function")),
                         ["tiny-function", "plt-stubs"])
        self.assertEqual(re.findall(r"^app.c:(\d+): up to", self.whittle("advise", "--quickfix").stdout, re.MULTILINE),
                         ["8", "3", "8"])

    def test_it_names_the_options_that_would_show_more(self):
        self.measure()
        self.assertEqual(options(self.whittle_json("advise")), ["--heap", "--calls"])
        self.measure("--calls", "--heap")
        report = self.whittle_json("advise")
        self.assertEqual((options(report), report["findings"][0]["estimated"]), ([], False))

    def test_without_debug_information_it_names_functions(self):
        self.measure(flags=())
        report = self.whittle_json("advise")
        self.assertEqual([(each["function"], each["line"]) for each in report["findings"][:2]],
                         [("main", None), ("twice", None)])
        self.assertIn("-g", options(report))

    def test_a_static_program(self):
        self.measure(flags=("-g", "-static"))
        self.assertEqual(kinds(self.whittle_json("advise")), ["small-reads", "tiny-function"])

    def test_a_kind_that_was_not_found(self):
        self.measure()
        self.assertIn("Leave out --kind to see 3 others", self.whittle("advise", "--kind", "short-rep").stdout)

    def test_calls_with_no_stub_need_the_call_graph(self):
        self.measure(flags=("-g", "-fno-plt"))
        self.assertIn("follow 200,000 calls through pointers", self.whittle("advise").stdout)
        self.measure("--calls", flags=("-g", "-fno-plt"))
        self.assertEqual(kinds(self.whittle_json("advise")), ["small-reads", "tiny-function"])

    def evidence(self, body, kind):
        self.write("app.c", f'#include <unistd.h>\n#include "{GUESTS}/advice/planted.h"\n{body}')
        self.execute("gcc", "-O2", "-g", "-w", "-fno-builtin", "app.c", "-o", "app")
        self.whittle("run", "-q", "--", "./app")
        return [each["evidence"] + each["advice"] for each in self.whittle_json("advise", "--kind", kind)["findings"]]

    def test_calls_of_one_line_are_told_apart(self):
        body = """char b[300]; int main() { for (int i = 0; i < 500; ++i) {
            write(1, b, 199); write(1, b, 1); fwrite(b, 1, 7, stdout); putc(0, stdout);
            memset(b, 0, 2); memcpy(b, b + 40, 9);
        } }"""
        self.assertRegex(" ".join(sorted(self.evidence(body, "small-writes"))),
                         "1,000 calls of fwrite and putc write 4 bytes on .* 1,000 system calls write 100 bytes on")
        self.assertRegex(" ".join(sorted(self.evidence(body, "small-copies"))),
                         "500 calls of memcpy.* 9 bytes.*500 calls of memset.* 2 bytes")

    def test_it_does_not_claim_that_memory_stays_the_same(self):
        [text] = self.evidence("""struct { int length, room, items[99999]; } list = {0, 99999};
            __attribute__((noipa)) void fill(int* count, int times) {
              for (int i = 0; i < times; ++i) { if (list.length >= list.room) abort(); list.items[(*count)++] = i; } }
            int main() { fill(&list.length, 50000); }""", "one-way-test")
        self.assertIn("If no other pointer", text)

    def test_one_case(self):
        self.measure()
        report = self.whittle_json("advise", "--case", "doubling")
        self.assertEqual((kinds(report), options(report)), (["tiny-function"], ["--only-case"]))

    def test_odd_names_stay_text_in_a_narrow_terminal(self):
        self.measure(name="a \x1b[31m\udcff b.c")
        self.env["COLUMNS"] = "60"
        text = self.whittle("advise").stdout
        self.assertNotIn("\x1b", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 60)
        self.assertEqual(len(self.whittle_json("advise")["findings"]), 3)

    def test_the_systems_tools_are_not_the_users_to_change(self):
        shutil.copy(GUESTS / "advice/dynamic_loader.c", self.dir)
        self.execute("gcc", "-O2", "-g", "dynamic_loader.c", "-o", "app")

        def promised(script):
            self.whittle("run", "-q", "--", "sh", "-c", script)
            report = self.whittle_json("advise")
            return sum(each["at_most"] for each in report["findings"]) / report["totals"]["Ir"]

        self.assertGreater(promised("./app; ./app; ./app; ./app"), 0.4)
        self.assertLess(promised("./app; /bin/true; /bin/true; /bin/true"), 0.2)


if __name__ == "__main__":
    main()
