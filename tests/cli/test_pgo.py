"""The exports for clang and BOLT, held to known counts and given to the real tools."""

import re
import shutil
from collections import Counter
from pathlib import Path

from programs import needs_native_engine
from scenario import ROOT, Scenario, main

GUESTS = ROOT / "tests/guests/pgo"
DISPATCH = (GUESTS / "dispatch.c", GUESTS / "twin.c")
FOR_PROFILING = ("-g", "-fdebug-info-for-profiling")
RELOCATIONS = "-Wl,--emit-relocs"
# BOLT finds its runtime library only when it is started by its real path.
BOLT = Path(shutil.which("llvm-bolt-19") or "llvm-bolt-19").resolve()
STALE = "invalid (possibly stale) profile"


def offset_of(tag, function, source=DISPATCH[0]):
    """How far the line with this comment is below the function's definition."""
    lines = source.read_text().splitlines()
    [tagged] = [number for number, text in enumerate(lines) if text.endswith(f"  // {tag}")]
    return tagged - max(number for number in range(tagged) if re.match(rf"\w.* {function}\(", lines[number]))


class Samples:
    """A function of LLVM's text format. The blocks of a line are kept together."""

    def __init__(self, entries=None):
        self.entries, self.runs, self.calls, self.inlined = entries, Counter(), {}, []


def read_samples(text):
    functions, open_functions = {}, []
    for line in text.splitlines():
        indent, offset, rest = re.fullmatch(r"(?:( +)(\d+)[.\d]*: )?(.*)", line).groups("")
        del open_functions[len(indent):]
        if not indent:
            name, _, entries = rest.rsplit(":", 2)
            open_functions.append(functions.setdefault(name, Samples(int(entries))))
        elif rest[0].isdigit():
            runs, _, calls = rest.partition(" ")
            function = open_functions[-1]
            function.runs[int(offset)] = max(function.runs[int(offset)], int(runs))
            function.calls.setdefault(int(offset), {}).update(
                (name, int(count)) for name, count in re.findall(r"(.+?):(\d+) ?", calls))
        else:
            open_functions[-1].inlined.append((int(offset), rest.rpartition(":")[0], Samples()))
            open_functions.append(open_functions[-1].inlined[-1][2])
    return functions


def read_edges(text):
    """By function and offset of the origin, then of the destination."""
    edges = Counter()
    for line in text.splitlines():
        words = re.findall(r"(?:\\.|\S)+", line)
        edges[words[1], int(words[2], 16), words[4], int(words[5], 16)] += int(words[7])
    return edges


def comparable(edges):
    """BOLT's instrumentation loses sight of tail calls, and takes the way back from a cold piece for a call.

    It also has `lock` as an instruction of its own, so its edges from a locked instruction start a byte later.
    """
    kept = Counter()
    for (origin, start, *destination), count in edges.items():
        if "[unknown]" not in (origin, *destination) and ".cold" not in origin and count != 0:
            kept[origin, None if origin == "locked_before_label" else start, *destination] += count
    return dict(kept)


def calls_of(edges, caller):
    calls = Counter()
    for (origin, _, callee, _), count in edges.items():
        if origin == caller != callee:
            calls[callee] += count
    return calls


@needs_native_engine
class PgoScenario(Scenario):
    def build(self, *words, compiler="clang-19", name="app"):
        return self.execute(compiler, "-O2", "-I", ROOT / "include", *words, "-o", name)

    def measure(self, *command, options=("--calls",)):
        return self.whittle("run", "-q", "-o", "run.whittle", *options, "--", *(command or ["./app"])).stdout

    def export(self, kind, *options, **how):
        return self.whittle("export", "run.whittle", "--format", kind, *options, **how)

    def samples(self, *options):
        self.export("llvm-sample", "-o", "app.prof", *options)
        return read_samples((self.dir / "app.prof").read_text())

    def edges(self, *options):
        self.export("bolt", "-o", "app.fdata", *options)
        return read_edges((self.dir / "app.fdata").read_text())

    def bolt(self, *options, program="app", profile="app.fdata"):
        done = self.execute(BOLT, program, f"-data={profile}", "-o", f"{program}.bolt", "-reorder-blocks=ext-tsp",
                            "-split-functions", "-print-profile-stats", *options)
        return done.stdout + done.stderr

    def assert_bolt_accepts(self, **which):
        report = self.bolt(**which)
        self.assertNotIn(STALE, report)
        self.assertRegex(report, r"INFO: [1-9]\d* out of \d+ functions")
        return report


class ForClang(PgoScenario):
    def test_lines_calls_and_inlined_copies(self):
        for flags in (), ("-no-pie", "-fno-pic", "-gdwarf-4"), ("-gsplit-dwarf",), ("-gline-tables-only",):
            with self.subTest(flags=flags):
                self.build(*DISPATCH, *FOR_PROFILING, *flags)
                self.measure()
                functions = self.samples()
                switches, outer = functions["two_switches"], functions["main"]
                self.assertEqual((switches.entries, outer.entries), (1000, 1))
                self.assertEqual(switches.runs[offset_of("falls in", "two_switches")], 300)
                self.assertEqual(dict(switches.runs)[offset_of("never", "two_switches")], 0)
                self.assertEqual(outer.calls[offset_of("indirect", "main")], {"often": 750, "seldom": 250})
                self.assertEqual(outer.calls[offset_of("library", "main")], {"(elsewhere)": 1000})
                self.assertEqual(functions["tail_call"].calls[0], {"often": 750, "seldom": 250})
                copies = [(at, name, copy.runs[offset_of("inlined", "note")]) for at, name, copy in outer.inlined]
                self.assertEqual(copies, [(offset_of("two copies", "main"), "note", runs) for runs in (250, 500)])

    def test_cycles_of_tail_calls_keep_their_targets(self):
        self.build(GUESTS / "tail_cycles.c", *FOR_PROFILING, RELOCATIONS)
        self.measure()
        self.assertIn("999 indirect calls in cycles of tail calls are inferred", self.export("llvm-sample").stderr)
        expected = {"add": {"add": 500, "mul": 250}, "mul": {"add": 249, "end": 1},
                    "enter_cycle_or_not": {"even": 50, "plain": 150}}
        functions = self.samples()
        self.assertEqual({name: sum(map(Counter, functions[name].calls.values()), Counter()) for name in expected},
                         expected)
        self.assertEqual([functions[name].entries for name in ("add", "mul", "even", "plain")], [750, 250, 550, 150])
        edges = self.edges()
        self.assertEqual([edge for edge in edges if "[unknown]" in edge and expected.keys() & edge], [])
        self.assertEqual(calls_of(edges, "mul"), expected["mul"])
        self.assert_bolt_accepts()

    def test_only_a_target_known_to_be_in_another_file_is_elsewhere(self):
        self.build(*DISPATCH, *FOR_PROFILING)
        self.measure(options=())
        self.assertEqual(self.samples()["main"].calls[offset_of("indirect", "main")], {"(unknown)": 1000})
        self.write("own.c", "volatile int sink;\n__attribute__((noinline)) void inner(void) { sink++; }\n"
                            "int main(void) { inner(); return 0; }\n")
        self.build("own.c", *FOR_PROFILING, "-shared", "-fPIC", name="libown it.so")
        self.build("libown it.so", "-Wl,-rpath,$ORIGIN")
        self.measure()
        self.assertEqual(self.samples("--object", "libown it.so")["main"].calls[0], {"inner": 1})

    def test_a_vectorised_line_is_not_counted_twice(self):
        self.write("loop.c", """int numbers[1003];
            __attribute__((noinline)) void add_index(int *to, int count) {
              for (int i = 0; i < count; i++)
                to[i] += i;
            }
            int main(void) { add_index(numbers, 1003); }""")
        self.build("loop.c", *FOR_PROFILING)
        self.measure()
        self.assertEqual(self.samples()["add_index"].runs[2], 1003)

    def test_a_merged_call_goes_to_both_of_its_lines(self):
        self.build(*DISPATCH, *FOR_PROFILING)
        listing = self.execute("llvm-objdump-19", "--disassemble-symbols=merged_calls", "app").stdout
        self.assertEqual(listing.count("callq"), 1)
        self.measure()
        calls = self.samples()["merged_calls"].calls
        self.assertEqual([calls[offset_of(tag, "merged_calls")] for tag in ("first of two", "second of two")],
                         [{"often": 100}, {"often": 900}])

    def test_clang_finds_static_functions_by_their_unique_names(self):
        self.build(*DISPATCH, *FOR_PROFILING)
        self.measure()
        self.assertIn("several functions are called twin", self.export("llvm-sample").stderr)
        self.build(*DISPATCH, *FOR_PROFILING, "-funique-internal-linkage-names")
        output = self.measure()
        self.assertEqual(self.export("llvm-sample").stderr, "")
        self.assertEqual(sorted(each.entries for name, each in self.samples().items() if "4twin" in name), [100, 1000])
        use = ("-funique-internal-linkage-names", "-fprofile-sample-use=app.prof", "-Werror")
        self.build(DISPATCH[0], *use, "-S", "-emit-llvm", name="app.ll")
        code = (self.dir / "app.ll").read_text()
        [weight] = re.findall(r"^define .*4twin.* !prof (!\d+)", code, re.M)
        self.assertIn(f'{weight} = !{{!"function_entry_count", i64 101}}', code)  # Clang adds one.
        self.build(*DISPATCH, *use)
        self.assertEqual(self.execute("./app").stdout, output)

    def test_cpp(self):
        source = GUESTS / "shapes.cpp"
        self.build(source, *FOR_PROFILING, compiler="clang++-19")
        self.measure()
        functions = self.samples()
        self.assertEqual(functions["main"].calls[offset_of("virtual", "main", source)],
                         {"_ZNK6shapes6Square4areaEv": 900, "_ZNK6shapes6Circle4areaEv": 100})
        self.assertEqual(functions["_ZN6shapes5scaleEPii"].runs[offset_of("vectorised", "scale", source)], 1003)
        self.assertEqual((functions["unmangled"].entries, functions["odd name?1"].entries), (1007, 20))
        self.execute("llvm-profdata-19", "merge", "--sample", "--text", "app.prof", "-o", "again.prof")
        self.assertEqual({name: (each.runs, each.calls) for name, each in functions.items()},
                         {name: (each.runs, each.calls)
                          for name, each in read_samples((self.dir / "again.prof").read_text()).items()})
        remarks = self.build(source, *FOR_PROFILING, "-fprofile-sample-use=app.prof", "-Rpass=pgo-icall-prom",
                             compiler="clang++-19")
        self.assertIn("to _ZNK6shapes6Square4areaEv with count 900 out of 1000", remarks.stderr)

    def test_the_pieces_of_gcc_count_for_their_function(self):
        self.build(*DISPATCH, "-g", compiler="gcc")
        self.assertIn("with_cold_part.cold", self.execute("nm", "app").stdout)
        self.measure()
        self.assertIn("clang will gain less", self.export("llvm-sample").stderr)
        function = self.samples()["with_cold_part"]
        self.assertEqual((function.entries, function.runs[2]), (1000, 10))


class ForBolt(PgoScenario):
    def test_edges_equal_those_of_bolts_own_instrumentation(self):
        for compiler, *flags in ("clang-19",), ("clang-19", "-no-pie", "-fno-pic"), ("gcc", "-fcf-protection"):
            with self.subTest(compiler=compiler, flags=flags):
                self.build(*DISPATCH, RELOCATIONS, *flags, compiler=compiler)
                output = self.measure()
                ours = self.edges()
                self.execute(BOLT, "app", "-instrument", "-conservative-instrumentation",
                             f"-instrumentation-file={self.dir}/own.fdata", "-o", "instrumented")
                self.execute("./instrumented")
                theirs = comparable(read_edges((self.dir / "own.fdata").read_text()))
                self.assertLessEqual({"two_switches", "twin/1", "twin/2"}, {edge[2] for edge in theirs})
                self.assertEqual({edge: comparable(ours).get(edge) for edge in theirs}, theirs)
                self.assertEqual([edge for edge in ours if edge[0] == "[unknown]" and edge[3] != 0], [])
                self.assertEqual(calls_of(ours, "tail_call"), {"often/1": 750, "seldom/1": 250})
                self.assertIn("Profile bias score: 0.0000%", self.assert_bolt_accepts())
                self.assertEqual(self.execute("./app.bolt").stdout, output)

    def test_bolt_would_notice_a_wrong_edge(self):
        self.build(*DISPATCH, RELOCATIONS)
        self.write("app.fdata", "1 main 1 1 main 2 0 5\n")
        self.assertIn(STALE, self.bolt())

    def test_without_calls_only_their_targets_are_missing(self):
        self.build(*DISPATCH, RELOCATIONS)
        self.measure()
        whole = self.edges()
        self.measure(options=())
        self.assertIn("--calls", self.export("bolt").stderr)
        edges = self.edges()
        both = edges, whole
        self.assertEqual(*({edge: count for edge, count in each.items() if edge[0] == edge[2]} for each in both))
        self.assertEqual(calls_of(edges, "tail_call"), {"[unknown]": 1000})
        self.assertEqual(*(sum(count for edge, count in each.items() if edge[2] == "seldom/1") for each in both))
        self.assert_bolt_accepts()

    def test_computed_gotos_reach_each_label_as_often_as_it_ran(self):
        for flags in ("-fuse-ld=lld",), ("-no-pie", "-fno-pic"):
            with self.subTest(flags=flags):
                self.build(GUESTS / "threaded.c", RELOCATIONS, *flags)
                self.measure()
                arrivals = Counter()
                for (origin, _, function, offset), count in self.edges().items():
                    if origin == function == "interpret":
                        arrivals[offset] += count
                self.assertEqual(sorted(arrivals.values()), [1, 100, 300, 600])
        self.assert_bolt_accepts()  # BOLT 19 cannot move the labels of a position-independent program.

    def test_cpp(self):
        self.build(GUESTS / "shapes.cpp", RELOCATIONS, compiler="clang++-19")
        output = self.measure()
        calls = calls_of(self.edges(), "main")
        self.assertEqual([calls[name] for name in ("_ZNK6shapes6Square4areaEv", r"odd\ name:1", "printf@PLT")],
                         [900, 20, 1])
        self.assert_bolt_accepts()
        self.assertEqual(self.execute("./app.bolt").stdout, output)


class Choices(PgoScenario):
    def test_a_library(self):
        self.build(DISPATCH[1], *FOR_PROFILING, RELOCATIONS, "-shared", "-fPIC", name="libtwin.so.1")
        self.build(DISPATCH[0], *FOR_PROFILING, "libtwin.so.1", "-Wl,-rpath,$ORIGIN")
        output = self.measure()
        self.assertNotIn("use_twin", self.samples())
        for name in "libtwin.so", "./libtwin.so.1":
            self.assertEqual({name: each.entries for name, each in self.samples("--object", name).items()},
                             {"use_twin": 1000, "twin": 1000})
        self.assertEqual(calls_of(self.edges("--object", "libtwin.so"), "use_twin"), {"twin/1": 1000})
        self.assert_bolt_accepts(program="libtwin.so.1")
        (self.dir / "libtwin.so.1.bolt").replace(self.dir / "libtwin.so.1")
        self.assertEqual(self.measure(), output)
        self.assertIn("through BOLT already", self.export("bolt", "--object", "libtwin.so", status=2).stderr)
        self.assertIn("did you mean `app`", self.export("bolt", "--object", "apq", status=2).stderr)
        self.assertIn("leave out --object", self.export("lcov", "--object", "app", status=2).stderr)

    def test_processes_and_benchmarks_add_up(self):
        self.build(*DISPATCH, *FOR_PROFILING, RELOCATIONS)
        self.measure("sh", "-c", "./app; ./app")
        self.assertIn("add --object app", self.export("bolt", status=2).stderr)
        shutil.copy(self.dir / "app", self.dir / "my app")
        self.whittle("run", "-q", "-o", "spaced.whittle", "--", "sh", "-c", "'./my app'; true")
        self.assertIn("add --object 'my app'",
                      self.whittle("export", "spaced.whittle", "--format", "bolt", status=2).stderr)
        self.assertEqual(self.samples("--object", "app")["two_switches"].entries, 2000)
        self.write("whittle.toml", '[defaults]\ncalls = true\n[[benchmark]]\nname = "once"\ncommand = ["./app"]\n'
                                   '[[benchmark]]\nname = "twice"\ncommand = ["sh", "-c", "./app; ./app"]\n')
        every = ("export", "--all", "--format", "bolt")
        self.assertIn("choose one with --object", self.whittle(*every, status=2).stderr)
        edges = read_edges(self.whittle(*every, "--object", "app").stdout)
        self.assertEqual(calls_of(edges, "tail_call"), {"often/1": 2250, "seldom/1": 750})

    def test_a_case(self):
        self.build(*DISPATCH, *FOR_PROFILING, RELOCATIONS)
        self.measure()
        switches = self.samples("--case", "end")["two_switches"]
        self.assertEqual((switches.entries, switches.runs[offset_of("falls in", "two_switches")]), (100, 30))
        self.assertEqual(calls_of(self.edges("--case", "end"), "main")["two_switches"], 100)
        self.assert_bolt_accepts()


class Refusals(PgoScenario):
    def refusal(self, kind):
        message = self.export(kind, "-o", "out", status=2).stderr
        self.assertFalse((self.dir / "out").exists())
        return message

    def test_a_program_that_changed(self):
        words = (GUESTS / "threaded.c", *FOR_PROFILING, "-Wl,--build-id=none")
        self.build(*words)
        self.measure()
        self.build(self.write("threaded.c", words[0].read_text().replace("^= 5", "^= 6")), *words[1:])
        self.assertIn("has been rebuilt", self.refusal("llvm-sample"))
        (self.dir / "app").unlink()
        self.assertIn("is gone", self.refusal("bolt"))

    def test_builds_that_lack_something(self):
        for flags, kind, advice in (((), "llvm-sample", "build it with -g"),
                                    (("-gline-tables-only",), "llvm-sample", "-fdebug-info-for-profiling"),
                                    (("-g", "-fpseudo-probe-for-profiling"), "llvm-sample", "pseudo-probes"),
                                    ((*FOR_PROFILING, "-mllvm", "-enable-fs-discriminator"), "llvm-sample", "flow"),
                                    (("-g", "-gsplit-dwarf"), "llvm-sample", ".dwo"),
                                    (("-s",), "bolt", "is stripped")):
            with self.subTest(flags=flags):
                self.build(GUESTS / "threaded.c", *flags)
                self.measure()
                for part in self.dir.glob("*.dwo"):
                    part.unlink()
                self.assertIn(advice, self.refusal(kind))

    def test_a_go_program(self):
        self.write("app.go", "package main\nfunc main() {}\n")
        self.execute("go", "build", "-o", "app", "app.go")
        self.measure()
        for kind in "llvm-sample", "bolt":
            self.assertRegex(self.refusal(kind), "is a Go program.*go build -pgo")

    def test_warnings_of_a_lesser_gain(self):
        self.build(DISPATCH[1], "-c", name="twin.o")
        self.build(DISPATCH[0], "twin.o", *FOR_PROFILING)
        self.measure()
        self.assertRegex(self.export("llvm-sample").stderr, r"\d+% of what ran .* is left out")
        self.assertIn("--emit-relocs", self.export("bolt").stderr)
        self.edges()
        self.assert_bolt_accepts()

    def test_profiles_without_branches(self):
        foreign = self.write("callgrind.out", "events: Ir\nfn=main\n1 10\n")
        for profile in foreign, min((ROOT / "tests/samples/format-1").glob("*.whittle")):
            for kind in "llvm-sample", "bolt":
                self.assertIn("native engine", self.whittle("export", profile, "--format", kind, status=2).stderr)


if __name__ == "__main__":
    main()
