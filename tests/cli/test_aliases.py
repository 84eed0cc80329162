"""Code that has several names: functions that were folded into one, and functions that are chosen at load time."""

import shutil
import unittest
from pathlib import Path

from programs import ProgramScenario, needs_native_engine
from scenario import main


def twin(name, prefix="__attribute__((noinline))"):
    """Every twin has the same code, which is too long for GCC to copy rather than jump to."""
    steps = " ".join(f"state = state * {factor} % (turn + 2);" for factor in range(3, 17, 2))
    return f"{prefix} void {name}(int turns) {{ for (int turn = 0; turn < turns; ++turn) {{ {steps} }} }}\n"


STATE = "extern volatile int state;\n"
MAIN = "volatile int state;\nint main(int count, char** words) { pack(count * 10); unpack(count * 900); }\n"
STATIC = "static __attribute__((noinline))"
STATIC_TWINS = STATE + twin("pack", STATIC) + twin("unpack", STATIC) + MAIN
SEPARATE_TWINS = {"pack.c": STATE + twin("pack"), "unpack.c": STATE + twin("unpack"),
                  "main.c": "void pack(int), unpack(int);\n" + MAIN}


class AliasScenario(ProgramScenario):
    def refusal(self, region):
        return self.whittle("run", "--region", region, "--", "p/app", status=125).stderr

    def names_in_row(self, name):
        """The names of the row that has `name` among them, each with the name of its file."""
        for row in self.whittle_json("report", self.measure("p"))["rows"]:
            names = {each["name"]: each["file"] and Path(each["file"]).name for each in [row, *row.get("aliases", [])]}
            if name in names:
                return names
        self.fail(f"no row is called {name}")

    def region_cost(self, region):
        return self.whittle_json("report", self.measure("p", "--region", region))["totals"]["Ir"]


@needs_native_engine
class Folding(AliasScenario):
    def test_static_functions_that_gcc_folds(self):
        for flags in ["-O2"], ["-O2", "-g1"], ["-O2", "-flto"], ["-O2", "-gsplit-dwarf"]:
            with self.subTest(flags):
                self.build("p", {"main.c": STATIC_TWINS}, *flags)
                self.assertRegex(self.refusal("pack"), "calls of unpack.*-fno-ipa-icf")
                self.assertIn("calls of pack", self.refusal("unpack"))
                self.assertEqual(self.names_in_row("unpack"), {"pack": "main.c", "unpack": "main.c"})

    def test_the_advice_gives_each_function_its_own_count(self):
        self.build("p", {"main.c": STATIC_TWINS}, "-O2", "-fno-ipa-icf")
        self.assertLess(self.region_cost("pack") * 80, self.region_cost("unpack"))

    def test_without_debug_information(self):
        self.build("p", {"main.c": STATIC_TWINS}, "-O2", "-g0")
        self.assertIn("calls of unpack", self.refusal("pack"))
        self.assertEqual(self.names_in_row("pack"), {"pack": None, "unpack": None})

    def test_static_functions_of_cxx(self):
        self.build("p", {"main.cpp": STATIC_TWINS}, "-O2", compiler="g++")
        self.assertIn("calls of unpack(int)", self.refusal("pack"))
        self.assertEqual(self.names_in_row("pack(int)"), {"pack(int)": "main.cpp", "unpack(int)": "main.cpp"})

    def test_a_function_that_gcc_turns_into_a_jump(self):
        source = (STATE + twin("pack", "") + twin("unpack", "") + "volatile int state;\n"
                  "void (*volatile steps[])(int) = {pack, unpack};\nint main(void) { steps[0](10); steps[1](900); }\n")
        for protection in "none", "full":
            with self.subTest(protection):
                self.build("p", {"main.c": source}, "-Os", f"-fcf-protection={protection}")
                self.assertIn("calls of unpack", self.refusal("pack"))
                self.assertGreater(self.region_cost("unpack"), 900 * 20)
                self.assertEqual(self.names_in_row("pack"), {"pack": "main.c", "unpack": "main.c"})

    def test_functions_that_a_linker_folds_keep_their_own_files(self):
        for linker in "gold", "lld":
            for sources in SEPARATE_TWINS, dict(reversed(SEPARATE_TWINS.items())):
                with self.subTest(linker, first=next(iter(sources))):
                    self.build("p", sources, "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all")
                    self.assertIn("calls of unpack", self.refusal("pack"))
                    self.assertEqual(self.names_in_row("pack"), {"pack": "pack.c", "unpack": "unpack.c"})
        self.assertRegex(self.whittle("report", "p.whittle").stdout, r"% +2 +pack +pack.c\n +and +unpack +unpack.c\n")

    def test_a_declared_alias_and_a_wrapper_are_ways_to_call_one_function(self):
        for unpack in ('void unpack(int) __attribute__((alias("pack")));\n',
                       "__attribute__((noinline)) void unpack(int turns) { pack(turns); }\n"):
            with self.subTest(unpack):
                self.build("p", {"main.c": STATE + twin("pack") + unpack + MAIN}, "-O2")
                self.assertGreater(self.region_cost("pack"), 910 * 20)
                self.assertEqual(self.names_in_row("pack"), {"pack": "main.c"})

    def test_an_exported_alias_needs_no_debug_information(self):
        alias = 'void unpack(int) __attribute__((alias("pack")));\n'
        self.build("p", {"main.c": STATE + twin("pack") + alias + MAIN}, "-O2", "-g0")
        self.assertGreater(self.region_cost("pack"), 910 * 20)

    def test_a_name_that_covers_all_the_folded_functions_is_counted(self):
        source = ("volatile int state;\n" + twin("pack", "template <typename> __attribute__((noinline))") +
                  "struct Box { __attribute__((noinline)) Box(); };\nBox::Box() { state = 1; }\n"
                  "int main(int count, char**) { Box(); pack<int>(count); pack<char>(count * 900); }\n")
        self.build("p", {"main.cpp": source}, "-fuse-ld=lld", "-Wl,--icf=all", compiler="g++")
        self.assertGreater(self.region_cost("pack"), 900 * 20)
        self.assertIn("pack<char>", self.refusal("pack<int>"))
        self.assertEqual(self.region_cost("Box::Box"), 2)

    def names_in_size_rows(self, file, by="symbol"):
        rows = self.whittle_json("size", file, "--by", by)["rows"]
        return [sorted(each["name"] for each in [row, *row["aliases"]]) for row in rows if "aliases" in row]

    def test_size_gives_every_name(self):
        self.build("p", {"main.c": STATIC_TWINS}, "-O2")
        self.build("linked", SEPARATE_TWINS, "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
        self.execute("gcc", "-O2", "-c", "p/main.c")
        for file in "p/app", "linked/app", "main.o":
            for by in "symbol", "template":
                self.assertEqual(self.names_in_size_rows(file, by), [["pack", "unpack"]])
        self.assertRegex(self.whittle("size", "p/app", "--by", "symbol").stdout, r"pack +main.c\n +and +(un)?pack\n")

        self.build("apart", {"main.c": STATIC_TWINS}, "-O2", "-fno-ipa-icf")
        self.assertRegex(self.whittle("size", "apart/app", "p/app", "--by", "symbol").stdout, "now folded into")
        rows = self.whittle_json("size", "p/app", "apart/app", "--by", "symbol")["rows"]
        self.assertEqual([{row["name"], row["folded_into"]} for row in rows if "folded_into" in row],
                         [{"pack", "unpack"}])

        alias = 'void unpack(int) __attribute__((alias("pack")));\n'
        self.build("declared", {"main.c": STATE + twin("pack") + alias + MAIN}, "-O2")
        self.assertEqual(self.names_in_size_rows("declared/app"), [])

    def test_every_command_knows_the_other_name(self):
        folded = self.profile("p", {"main.c": STATIC_TWINS}, "-O2", options=["--calls"])
        function, = self.whittle_json("report", folded, "--function", "unpack")["functions"]
        self.assertEqual((function["name"], function["calls"]), ("pack", 2))
        self.assertIn("turn < turns", self.whittle("annotate", folded, "unpack").stdout)
        apart = self.profile("q", {"main.c": STATIC_TWINS}, "-O2", "-fno-ipa-icf")
        self.assertIn("no longer includes unpack", self.whittle("diff", folded, apart).stdout)
        rows = {row["name"]: row for row in self.whittle_json("diff", apart, folded)["functions"]}
        self.assertEqual(rows["pack"]["new_folded"], ["unpack"])


@needs_native_engine
@unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
class Rust(AliasScenario):
    def test_exported_functions_that_rustc_folds(self):
        body = "(turns: usize) { for turn in 0..turns { unsafe { std::ptr::read_volatile(&turn); } } }\n"
        twins = "".join(f"#[inline(never)] #[no_mangle] pub fn {name}{body}" for name in ("pack", "unpack"))
        self.write("p/app.rs", twins +
                   "fn main() { let count = std::env::args().count(); pack(count); unpack(count * 900); }\n")
        self.execute("rustc", "-O", "-g", "-C", "link-dead-code", "app.rs", cwd=self.dir / "p")
        self.assertIn("calls of unpack", self.refusal("pack"))
        self.assertEqual(set(self.names_in_row("pack")), {"pack", "unpack"})

    def test_a_private_function_that_rustc_removes(self):
        def function(name, factor):
            return (f"#[inline(never)]\nfn {name}(turns: usize) {{\n"
                    f"  for turn in 0..turns {{ unsafe {{ std::ptr::read_volatile(&(turn * {factor})); }} }}\n}}\n")
        functions = function("pack", 3) + function("unpack", 3) + function("scan", 7) + function("unused", 7)
        self.write("p/app.rs", functions +
                   "fn main() {\n  let count = std::env::args().count();\n"
                   "  pack(count);\n  unpack(count * 900); scan(count * 500);\n}\n")
        self.execute("rustc", "-O", "-g", "app.rs", cwd=self.dir / "p")
        refusals = self.refusal("app::pack") + self.refusal("app::unpack")
        self.assertRegex(refusals, "would also count calls of (un)?pack")
        self.assertGreater(self.region_cost("app::scan"), 500)

    def region_warnings(self, code, level="2"):
        body = "(turns: usize) { for turn in 0..turns { unsafe { std::ptr::read_volatile(&turn); } } }\n"
        self.write("p/app.rs", f"#[inline(never)] fn pack{body}" + code.replace("BODY", body))
        self.execute("rustc", "-O", f"-Cdebuginfo={level}", "app.rs", cwd=self.dir / "p")
        return " ".join(self.whittle_json("report", self.measure("p", "--region", "app::pack"))["warnings"])

    def test_an_unrolled_loop_is_no_sign_of_folding(self):
        code = ("#[inline(never)] fn size() -> usize { 9 }\n"
                "fn main() { for _ in 0..3 { pack(unsafe { std::ptr::read_volatile(&size()) }); } }\n")
        for level in "1", "2":
            self.assertNotIn("calls of pack", self.region_warnings(code, level))

    def test_a_twin_that_is_called_through_a_table_gets_a_warning(self):
        code = ("#[inline(never)] fn unpack BODY static CASES: [fn(usize); 2] = [pack, unpack];\n"
                "fn main() { for case in unsafe { std::ptr::read_volatile(&&CASES) } { case(9); } }\n")
        self.assertIn("also counts calls of unpack if", self.region_warnings(code))


@needs_native_engine
class LoadTime(AliasScenario):
    def costliest_called(self, name):
        return self.whittle_json("report", self.measure("p", "--calls"), "--function", name)["functions"][0]

    def test_string_functions_are_those_that_the_program_called(self):
        source = """#include <string.h>
            char from[64] = "some text", to[64];
            int main(int count, char** words) {
              for (int turn = 0; turn < 7000; ++turn) { memcpy(to, from, count + 20); count = strlen(to) > 0; }
            }"""
        for flags in [], ["-fno-plt"], ["-static"]:
            self.build("p", {"main.c": source}, "-fno-builtin", *flags)
            for name in "memcpy", "strlen":
                with self.subTest(name, flags=flags):
                    callers = {edge["name"]: edge["calls"] for edge in self.costliest_called(name)["callers"]}
                    self.assertEqual(callers.get("main"), 7000)

    def test_a_choice_without_a_name_is_found_too(self):
        self.write("p/turns.c", STATE + twin("wide", "static") + "static void narrow(int turns) { state = turns; }\n"
                   "volatile int state;\nstatic void* choose(void) { return state ? narrow : wide; }\n"
                   'void spin(int) __attribute__((ifunc("choose")));\n')
        self.execute("gcc", "-O1", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-s", "turns.c", "-o", "libturns.so",
                     cwd=self.dir / "p")
        self.build("p", {"main.c": "void spin(int);\nint main(void) { spin(500); spin(500); }\n"},
                   "-Wl,--no-as-needed", "./libturns.so")
        chosen = self.costliest_called("spin")
        self.assertRegex(chosen["name"], "^fn_0x")
        self.assertEqual((chosen["calls"], [(each["name"], each["kind"]) for each in chosen["aliases"]]),
                         (2, [("spin", "indirect")]))
        listed = self.whittle_json("annotate", "p.whittle", "--asm", "spin")["symbols"]
        self.assertIn(chosen["name"], [symbol["name"] for symbol in listed])


if __name__ == "__main__":
    main()
