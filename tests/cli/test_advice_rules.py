"""Each rule of `advise` finds its planted fault, is silent once that is mended, and promises what the mending saves."""

from guests import GUESTS
from programs import needs_native_engine
from scenario import Scenario, main

PLANTED = GUESTS / "advice"
EVERYTHING = ("--calls", "--heap")
MOST_OVERSTATEMENT = 3


def tags_of(source):
    lines = enumerate(source.read_text().splitlines(), 1)
    return [(text.rpartition("  // ")[2], number) for number, text in lines if "  // " in text.strip()]


@needs_native_engine
class WithGcc(Scenario):
    compilers = {".c": "gcc", ".cpp": "g++"}

    def build(self, source, name, *flags):
        self.execute(self.compilers[source.suffix], "-O2", "-g", "-Wall", "-Werror", *flags, source, "-o", name)
        return f"./{name}"

    def advised(self, program, options):
        output = self.whittle("run", "-q", "--hermetic", "-o", "p", *options, "--", program).stdout
        return output, self.whittle_json("advise", "p")

    def check(self, name, flags=(), mending=("-DMENDED",), runs=((), EVERYTHING)):
        source = PLANTED / name
        [(kind, line)] = tags_of(source)
        planted, mended = self.build(source, "before", *flags), self.build(source, "mended", *flags, *mending)
        for options in runs:
            with self.subTest(options=options):
                output, before = self.advised(planted, options)
                mended_output, after = self.advised(mended, options)
                self.assertEqual(output, mended_output)
                found = [each for each in before["findings"] if each["kind"] == kind]
                self.assertEqual([(each["file"], each["line"]) for each in found], [(str(source), line)])
                self.assertEqual([each for each in after["findings"] if each["kind"] == kind], [])
                saved, promised = before["totals"]["Ir"] - after["totals"]["Ir"], found[0]["at_most"]
                self.assertGreaterEqual(promised, saved)
                self.assertLessEqual(promised, saved * MOST_OVERSTATEMENT)

    def test_saved_registers(self):
        self.check("saved_registers.c")

    def test_tiny_function(self):
        self.check("tiny_function.c")

    def test_plt_stubs(self):
        self.check("plt_stubs.c", mending=["-fno-plt"])

    def test_one_way_test(self):
        self.check("one_way_test.c")

    def test_order_of_conditions(self):
        self.check("test_order.c")

    def test_order_with_no_second_branch(self):
        self.check("test_order.c", flags=["-DONE=1"])

    def test_order_of_values(self):
        self.check("test_order_of_values.c")

    def test_small_copies(self):
        self.check("small_copies.c", runs=[("--heap",), EVERYTHING])

    def test_short_rep(self):
        self.check("short_rep.c")

    def test_repeated_strlen(self):
        self.check("repeated_strlen.c")

    def test_repeated_strcat(self):
        self.check("repeated_strcat.c")

    def test_short_lived_allocations(self):
        self.check("short_lived_allocations.c", runs=[("--heap",), EVERYTHING])

    def test_realloc_steps(self):
        self.check("realloc_steps.c", runs=[("--heap",), EVERYTHING])

    def test_small_writes(self):
        self.check("small_writes.c")

    def test_flushes(self):
        self.check("small_flushes.cpp", runs=[(), ("--calls",), EVERYTHING])

    def test_an_unbuffered_stream(self):
        self.check("unbuffered_writes.c", runs=[EVERYTHING])

    def test_small_reads(self):
        self.check("small_reads.c")

    def test_dynamic_loader(self):
        self.check("dynamic_loader.c", mending=["-static"])

    def test_look_alikes(self):
        source = PLANTED / "look_alikes.c"
        program = self.build(source, "app")
        for options in (), EVERYTHING:
            found = {(each["kind"], each["line"]) for each in self.advised(program, options)[1]["findings"]}
            self.assertEqual([tag for tag in tags_of(source) if tag in found], [])


class WithClang(WithGcc):
    compilers = {".c": "clang", ".cpp": "clang++"}


if __name__ == "__main__":
    main()
