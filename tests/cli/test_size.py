"""whittle size, beside binutils."""

import random

from programs import MAIN, MIX, PROGRAM, ProgramScenario, with_extra_store
from scenario import WHITTLE, main

TABLES = """\
const char constants[3000] = {1};
char variables[2000] = {1};
char zeros[1000];
_Thread_local char per_thread[500] = {1};
static volatile char own[100];
char first_own(void) { return own[0]; }
"""
SOURCES = {**PROGRAM, "tables.c": TABLES}


class Size(ProgramScenario):
    def rows(self, *arguments, key="size"):
        return {row["name"]: row[key] for row in self.whittle_json("size", *arguments)["rows"]}

    def binaries(self):
        yield self.build("one", SOURCES)
        for name, *command in [
            ("static", "gcc", "-static", "-ffunction-sections", "-Wl,--gc-sections", "main.c", "mix.c", "tables.c"),
            ("tables.so", "clang", "-g", "-shared", "-fPIC", "tables.c"),
            ("tables.o", "gcc", "-g", "-c", "tables.c"),
            ("a name too long for an archive.o", "clang", "-g", "-c", "-ffunction-sections", "main.c"),
            ("stripped", "strip", "app"),
        ]:
            self.execute(*command, "-o", name, cwd=self.dir / "one")
            yield self.dir / "one" / name
        self.execute("ar", "rc", "all.a", "one/tables.o", "one/a name too long for an archive.o")
        yield self.dir / "all.a"
        yield WHITTLE

    def test_totals_are_those_of_binutils_and_every_byte_has_a_row(self):
        for path in self.binaries():
            expected = [int(word) for word in self.execute("size", "-t", path).stdout.splitlines()[-1].split()[:3]]
            for by in "section", "symbol", "file":
                with self.subTest(path=path.name, by=by):
                    report = self.whittle_json("size", path, "--by", by)
                    self.assertEqual([report["text"], report["data"], report["bss"]], expected)
                    self.assertEqual(sum(row["size"] for row in report["rows"]), sum(expected))

    def test_symbols_have_the_sizes_of_nm(self):
        app = self.build("one", SOURCES)
        self.execute("gcc", "-c", "one/tables.c")
        for path in app, "tables.o":
            listed = [line.split() for line in self.execute("nm", "-S", path).stdout.splitlines()]
            expected = {words[3]: int(words[1], 16) for words in listed if len(words) == 4}
            self.assertGreaterEqual(len(expected), 6)
            self.assertLessEqual(expected.items(), self.rows(path, "--by", "symbol").items())

    def test_files_own_their_code_and_data(self):
        for compiler in "gcc", "clang":
            app = self.build(compiler, SOURCES, compiler=compiler)
            symbols, files = self.rows(app, "--by", "symbol"), self.rows(app, "--by", "file")
            self.assertEqual(files["mix.c"], symbols["mix"])
            self.assertEqual(files["tables.c"], 6600 + symbols["first_own"])
            self.execute(compiler, "-g", "-O1", "-c", "tables.c", cwd=app.parent)
            self.assertEqual(self.rows(app.parent / "tables.o", "--by", "file")["tables.c"], files["tables.c"])
            report = self.whittle_json("size", app)
            self.assertEqual((report["source_lines"], report["source_bytes"]),
                             ((MAIN + MIX + TABLES).count("\n"), len(MAIN + MIX + TABLES)))

    def test_a_separate_debug_file_is_read(self):
        app = self.build("one", SOURCES)
        expected = self.rows(app, "--by", "file")
        self.execute("objcopy", "--only-keep-debug", app, "one/app.debug")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=one/app.debug", app)
        self.assertEqual(self.rows(app, "--by", "file"), expected)
        self.assertEqual(self.whittle("size", app, "--by", "symbol").stderr, "")
        (self.dir / "one/app.debug").unlink()
        self.assertIn("is stripped", self.whittle("size", app, "--by", "symbol").stderr)

    def test_two_files_give_the_change_largest_first(self):
        old = self.build("old", SOURCES)
        new = self.build("new", {**SOURCES, "mix.c": with_extra_store(MIX), "tables.c": TABLES.replace("1000", "40")})
        change = self.whittle_json("size", old, new, "--by", "symbol")
        self.assertEqual((change["rows"][0]["name"], change["rows"][0]["delta"]), ("zeros", -960))
        self.assertEqual(sum(row["delta"] for row in change["rows"]), change["delta"])
        self.assertEqual(self.rows(old, new, "--by", "file", key="delta")["tables.c"], -960)
        self.assertRegex(self.whittle("size", old, new, "--by", "symbol").stdout, r"-960 .* 1,000 +40 +zeros")
        self.assertEqual(self.rows(old, old, "--by", "symbol"), {})

    def test_a_new_static_does_not_rename_the_others(self):
        def sources(*names):
            getter = "char get_{0}() {{ static volatile char {0}[{1}]; return *{0}; }}\n"
            return {"main.c": "".join(getter.format(name, 100 * len(name)) for name in names) + "int main() {}\n"}

        old, new = self.build("old", sources("kept")), self.build("new", sources("first", "kept", "ab"))
        changes = self.rows(old, new, "--by", "symbol", key="delta")
        large = {name: delta for name, delta in changes.items() if abs(delta) >= 100}
        self.assertEqual(large, {"first": 500, "ab": 200})

    def test_bad_files_are_refused_with_the_cause(self):
        app = self.build("one", SOURCES).read_bytes()
        self.execute("ar", "rc", "whole.a", "one/app")
        self.execute("ar", "rcT", "thin.a", "one/app")
        for path, cause in [("absent", "No such file"), ("one/main.c", "not an ELF file"), ("one", "not an ELF file"),
                            (self.write("empty", ""), "not an ELF file"), ("thin.a", "thin archive"),
                            (self.write("cut", app[:5000]), "cut short"),
                            (self.write("cut.a", (self.dir / "whole.a").read_bytes()[:5000]), "cut short")]:
            self.assertIn(cause, self.whittle("size", path, status=2).stderr)

    def test_damage_never_crashes(self):
        self.write("tables.c", TABLES)
        self.execute("gcc", "-g", "-c", "tables.c")
        whole = (self.dir / "tables.o").read_bytes()
        generator = random.Random(1)
        for _ in range(150):
            damaged = bytearray(whole)
            for _ in range(8):
                damaged[generator.choice([generator.randrange(64), -generator.randrange(1, 4000)])] ^= 0xF3
            result = self.whittle("size", self.write("damaged.o", bytes(damaged)), "--by", "file", status=None)
            self.assertIn(result.returncode, (0, 2), result.stderr)


class Templates(ProgramScenario):
    def program(self, *types):
        source = """template <typename T> struct Stack {
              static T slots[50];
              void push(T value) { slots[3] = value; }
              bool operator<(int limit) const { return slots[0] < limit; }
            };
            template <typename T> T Stack<T>::slots[50];
            template <typename T> int operator<<(Stack<T>, int shift) { return 1 << shift; }
            template <typename T> T use(T value) { Stack<T> stack; stack.push(value); return stack < (stack << 1); }
            int plain(Stack<int>) { return 1; }
            int plain(char) { return 2; }
            int main() { %s }""" % "".join(f"use<{name}>(1);" for name in types)
        return self.build("-".join(types), {"main.cpp": source}, "-O0", compiler="g++")

    def rows(self, *arguments):
        return {row["name"]: row for row in self.whittle_json("size", *arguments)["rows"]}

    def test_instances_share_a_row_and_overloads_do_not(self):
        program = self.program("int", "char", "double")
        rows, symbols = self.rows(program, "--by", "template"), self.rows(program, "--by", "symbol")
        self.assertEqual({name: row["instances"] for name, row in rows.items() if row.get("instances", 1) > 1},
                         dict.fromkeys(["Stack::slots", "Stack::push", "Stack::operator<", "operator<<", "use"], 3))
        self.assertEqual(rows["Stack::slots"]["size"], 50 * (4 + 1 + 8))
        self.assertLessEqual({"plain(Stack<int>)", "plain(char)"}, set(rows))
        self.assertEqual(sum(row["size"] for row in rows.values()), sum(row["size"] for row in symbols.values()))

    def test_the_statics_and_lambdas_of_instances_share_rows(self):
        source = """int next();
            template <typename T> T twice(T value) {
              static T seen = next();
              return [](T own) { return own; }(value) + [](auto any) { return any; }(seen);
            }
            namespace { template <typename T> struct Box {
              int operator()(T) const { static int calls; return ++calls; }
              int operator<(T) { static int calls; return ++calls; }
            }; }
            int plain(Box<int>) { static int calls; return ++calls; }
            int plain(Box<long>) { static int calls; return ++calls; }
            int next() { return Box<int>()(1) + Box<long>()(1) + (Box<int>() < 1) + (Box<long>() < 1); }
            int main() { return twice(1) + twice(1L) + plain(Box<int>()) + plain(Box<long>()); }"""
        rows = self.rows(self.build("p", {"main.cpp": source}, "-O0", compiler="g++"), "--by", "template")
        box = "(anonymous namespace)::Box"
        shared = ["twice", "twice::seen", "guard variable for twice::seen", "twice::{lambda#1}::operator()",
                  "twice::{lambda#2}::operator()", f"{box}::operator()", f"{box}::operator()::calls",
                  f"{box}::operator<", f"{box}::operator<::calls"]
        self.assertEqual({name: row["instances"] for name, row in rows.items() if row.get("instances", 1) > 1},
                         dict.fromkeys(shared, 2))
        self.assertEqual(rows["twice::seen"]["size"], 4 + 8)
        self.assertIn(f"plain({box}<long>)::calls", rows)

    def test_a_change_gives_the_numbers_of_instances(self):
        arguments = self.program("int"), self.program("int", "char", "double"), "--by", "template"
        slots = self.rows(*arguments)["Stack::slots"]
        self.assertEqual((slots["delta"], slots["instances"]), (50 * 9, {"old": 1, "new": 3, "delta": 2}))
        self.assertRegex(self.whittle("size", *arguments).stdout, "Stack::slots +1 -> 3 instances")


if __name__ == "__main__":
    main()
