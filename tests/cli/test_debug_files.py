"""Debug information that is not in the binary must give the same names and sizes as when it is."""

import http.server
import random
import re
import shutil
import threading
from pathlib import Path

from programs import ProgramScenario, needs_native_engine
from scenario import ROOT, main

SOURCES = {
    "shapes.h": """\
struct Shape { long width, height; const char* label; struct Shape* next; };
extern volatile long measured;
static inline __attribute__((always_inline)) void measure_one(long side) {
  if (__builtin_expect(side < 0, 0)) __builtin_abort();
  measured += side * side;
}
""",
    "tables.c": """\
#include "shapes.h"
struct Shape shapes[70] = {{1}};
_Thread_local long per_thread[30] = {1};
volatile long measured;
void measure_all(void) { for (int row = 0; row < 70; ++row) measure_one(shapes[row].width + per_thread[row % 30]); }
""",
    "main.c": """\
#include "shapes.h"
struct Shape first = {2};
void measure_all(void);
__attribute__((noinline)) static void repeat(long turns) { while (turns-- > 0) measure_one(turns + first.width); }
int main(int count, char** words) { repeat(count * 3000); measure_all(); return 0; }
""",
}


@needs_native_engine
class DebugScenario(ProgramScenario):
    def shell(self, line):
        return self.execute("sh", "-ec", line, cwd=self.dir / "p").stdout

    def findings(self):
        """The program's functions and the sizes of its source files, without folders; and all the warnings."""
        report = self.whittle_json("report", self.measure("p"))
        sizes = self.whittle_json("size", "p/app", "--by", "file")
        functions = {(row["name"], Path(row["file"] or "").name, row["self"]["Ir"])
                     for row in report["rows"] if row["object"] == "app"}
        files = {(Path(row["name"]).name, row["size"]) for row in sizes["rows"] if not row["name"].startswith("[")}
        return functions, files, report["warnings"] + sizes["warnings"]

    def whole(self, *flags, compiler="gcc"):
        self.build("p", SOURCES, "-O2", *flags, compiler=compiler)
        functions, files, warnings = self.findings()
        self.assertIn(("measure_one", "shapes.h"), [function[:2] for function in functions])
        self.assertGreater(dict(files)["tables.c"], 70 * 32 + 30 * 8)
        self.assertEqual(warnings, [])
        return functions, files, warnings

    def assert_both_warn_of_a_missing_part(self):
        self.assertEqual(["were not found" in warning for warning in self.findings()[2]], [True, True])


class Split(DebugScenario):
    def split(self, compiler, version):
        self.shell(f"rm -f *.dw?; {compiler} -O2 -gdwarf-{version} -gsplit-dwarf -c tables.c main.c;"
                   f"{compiler} tables.o main.o -o app")

    def test_dwo_files_in_place_moved_and_packaged(self):
        # Nothing packages GCC's DWARF 5: binutils' dwp knows only version 4, and llvm-dwp never ends on it.
        for compiler, version, packager in (("gcc", 4, "dwp"), ("gcc", 5, None), ("clang", 4, "llvm-dwp"),
                                            ("clang", 5, "llvm-dwp")):
            with self.subTest(compiler, version=version):
                expected = self.whole(f"-gdwarf-{version}", compiler=compiler)
                self.split(compiler, version)
                self.assertEqual(self.findings(), expected)
                self.shell("mkdir -p ../kept; mv *.dwo ../kept")
                if packager:
                    self.shell(f"{packager} ../kept/tables.dwo ../kept/main.dwo -o app.dwp")
                    self.assertEqual(self.findings(), expected)
                    self.shell("rm app.dwp")
                self.assert_both_warn_of_a_missing_part()
                self.env["WHITTLE_DEBUG_PATH"] = str(self.dir / "kept")
                self.assertEqual(self.findings(), expected)
                del self.env["WHITTLE_DEBUG_PATH"]

    def test_units_that_clang_keeps_in_the_object_files(self):
        for version in 4, 5:
            with self.subTest(version=version):
                expected = self.whole(f"-gdwarf-{version}", compiler="clang")
                self.shell(f"clang -O2 -gdwarf-{version} -gsplit-dwarf=single -c tables.c main.c;"
                           "clang tables.o main.o -o app")
                self.assertEqual(self.findings(), expected)
                unlinked = self.whittle_json("size", "p/tables.o", "--by", "file")
                self.assertEqual(unlinked["warnings"], [])
                self.assertGreater(unlinked["rows"][0]["size"], 70 * 32)
                self.assertIn("tables.c", unlinked["rows"][0]["name"])
                self.shell("mkdir -p ../kept; mv *.o ../kept")
                self.assert_both_warn_of_a_missing_part()
                self.env["WHITTLE_DEBUG_PATH"] = str(self.dir / "kept")
                self.assertEqual(self.findings(), expected)
                del self.env["WHITTLE_DEBUG_PATH"]

    def test_types_in_sections_of_their_own(self):
        for flags in ["-gdwarf-4"], ["-gdwarf-5"], ["-gdwarf-5", "-gz"]:
            with self.subTest(flags):
                expected = self.whole(*flags)
                self.build("p", SOURCES, "-O2", "-gsplit-dwarf", "-fdebug-types-section", *flags)
                self.assertEqual(self.findings(), expected)

    def test_a_package_of_another_build_is_not_used(self):
        self.build("p", SOURCES)
        self.shell("gcc -O1 -gdwarf-4 -gsplit-dwarf -Dfirst=other -Dshapes=others -c tables.c main.c;"
                   "dwp *.dwo -o stale")
        self.split("gcc", 4)
        self.shell("rm *.dwo; mv stale app.dwp")
        self.assert_both_warn_of_a_missing_part()

    def test_a_damaged_index_loses_only_detail(self):
        self.build("p", SOURCES)
        self.split("gcc", 4)
        self.shell("dwp *.dwo -o app.dwp; rm *.dwo")
        extent = self.shell("objdump -h app.dwp | awk '/cu_index/ {print $3, $6}'")
        size, start = (int(word, 16) for word in extent.split())
        intact = (self.dir / "p/app.dwp").read_bytes()
        total = self.whittle_json("size", "p/app")["total"]
        generator = random.Random(1)
        for _ in range(60):
            damaged = bytearray(intact)
            for _ in range(4):
                damaged[start + generator.randrange(size)] = generator.randrange(256)
            self.write("p/app.dwp", bytes(damaged))
            rows = self.whittle_json("size", "p/app", "--by", "file")["rows"]
            self.assertEqual(sum(row["size"] for row in rows), total)


class RegionsAndLostFiles(DebugScenario):
    """`work` runs once through a pointer, and once inlined into `main`."""

    def setUp(self):
        super().setUp()
        self.write("p/main.c", """#include "whittle.h"
            volatile long sum;
            inline __attribute__((always_inline)) void work(long turns) { while (turns-- > 0) sum += turns; }
            extern void work(long);
            void (*volatile pointer)(long) = work;
            int main(int count, char** words) {
              WHITTLE_REGION_BEGIN("named"); work(count * 1000); pointer(10); WHITTLE_REGION_END();
            }""")
        self.env["CPATH"] = str(ROOT / "include")

    def count(self, region, status=0):
        return self.whittle("run", "-q", "-o", "out", "--region", region, "--", "p/app", status=status).stderr

    def test_an_inlined_copy_is_found_or_the_run_is_incomplete(self):
        for build, lost in (("clang -O2 -g -gsplit-dwarf=single -c main.c; clang main.o -o app", "main.o"),
                            ("gcc -O2 -g -gsplit-dwarf -c main.c; gcc main.o -o app", "main.dwo"),
                            ("gcc -O2 -g main.c -o app; objcopy --only-keep-debug app app.debug;"
                             "objcopy -g --add-gnu-debuglink=app.debug app", "app.debug")):
            with self.subTest(lost):
                self.shell(build)
                self.assertIn("inlined into main", self.count("work", status=125))
                self.shell(f"rm {lost}")
                said = self.count("work")
                self.assertRegex(said, "may miss copies that were inlined.*not found.*WHITTLE_DEBUG_PATH")
                self.assertNotIn("misses any copies", said)
                self.assertFalse(self.whittle_json("report", "out")["complete"])
                self.assertEqual(self.count("named"), "")
                self.assertTrue(self.whittle_json("report", "out")["complete"])
                self.assertRegex(self.count("absent", status=125), "not seen to run.*not found")


class Dwz(DebugScenario):
    def test_both_forms_with_entries_or_with_strings_alone(self):
        for form in "", "-5":
            for shares_entries in True, False:
                with self.subTest(form, shares_entries=shares_entries):
                    expected = self.whole()
                    # The second twin has some of the same names, for other things.
                    twin = "cp app twin" if shares_entries else (
                        "echo 'char measure_one, shapes, repeat; void _start(void) {}' > t.c;"
                        "gcc -g -nostdlib t.c -o twin")
                    self.shell(f"{twin}; dwz {form} -m shared app twin")
                    self.assertEqual(".debug_info" in self.shell("readelf -S shared"), shares_entries)
                    self.assertEqual(self.findings(), expected)

    def test_a_shared_file_of_another_build_is_not_used(self):
        for form in "", "-5":
            self.build("p", SOURCES, "-Dmeasure_one=measure_two")
            self.shell(f"cp app twin; dwz {form} -m stale app twin")
            self.whole()
            self.shell(f"cp app twin; dwz {form} -m shared app twin; mv stale shared")
            self.assert_both_warn_of_a_missing_part()

    def test_a_debug_package_that_is_unpacked_elsewhere(self):
        expected = self.whole()
        self.shell("cp app twin; mkdir -p ../debug/.dwz; dwz -m ../debug/.dwz/shared -M /no/such/.dwz/shared app twin")
        self.env["WHITTLE_DEBUG_PATH"] = str(self.dir / "debug")
        self.assertEqual(self.findings(), expected)


class MiniDebugInfo(DebugScenario):
    def test_its_symbols_are_added_to_the_exported_ones(self):
        def sizes():
            return {row["name"]: row["size"] for row in self.whittle_json("size", "p/app", "--by", "symbol")["rows"]}
        self.build("p", SOURCES, "-rdynamic")
        expected = sizes()
        self.shell("objcopy --only-keep-debug app mini; objcopy -S -K repeat -R .comment -R .interp mini; xz mini;"
                   "objcopy -S --add-section .gnu_debugdata=mini.xz app")
        functions, _, warnings = self.findings()
        self.assertLessEqual({"repeat", "measure_all"}, {function[0] for function in functions})
        self.assertNotIn("stripped", " ".join(warnings))
        self.assertLessEqual({name: expected[name] for name in ("repeat", "measure_all")}.items(), sizes().items())

        self.shell("truncate -s -40 mini.xz; objcopy --update-section .gnu_debugdata=mini.xz app")
        self.assertIn("stripped", " ".join(self.findings()[2]))


class Debuginfod(DebugScenario):
    def setUp(self):
        super().setUp()
        files, asked = self.files, self.asked = {}, []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                content = files.get(self.path, b"")
                self.send_response(200 if content else 404)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        self.server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.stop_server)

    def stop_server(self):
        self.server.shutdown()
        self.server.server_close()

    def name_server(self):
        self.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{self.server.server_port}", no_proxy="127.0.0.1",
                        DEBUGINFOD_CACHE_PATH=str(self.dir / "downloads"))

    def serve(self, name, as_that_of):
        build_id, = re.findall(r"Build ID: (\w+)", self.shell(f"readelf -n {as_that_of}"))
        self.files[f"/buildid/{build_id}/debuginfo"] = (self.dir / "p" / name).read_bytes()
        (self.dir / "p" / name).unlink()

    def test_a_server_is_asked_only_when_it_is_named(self):
        expected = self.whole()
        if shutil.which("dwz"):
            self.shell("cp app twin; dwz -m shared app twin")
            self.serve("shared", "shared")
        self.shell("objcopy --only-keep-debug app kept; strip app")
        self.serve("kept", "app")
        self.assertIn("stripped", " ".join(self.findings()[2]))
        self.assertEqual(self.asked, [])
        self.name_server()
        self.assertEqual(self.findings(), expected)

    def test_a_file_of_another_build_is_not_used(self):
        self.build("p", SOURCES)
        self.shell("mv app other")
        self.build("p", SOURCES, "-O2", "-s")
        self.serve("other", "app")
        self.name_server()
        self.assertIn("stripped", " ".join(self.findings()[2]))
        self.assertLessEqual(set(self.files), set(self.asked))

    def test_a_server_that_never_answers_gets_a_warning(self):
        self.build("p", SOURCES, "-s")
        self.name_server()
        self.server.shutdown()  # Its socket still takes connections.
        self.assertIn("timed out", self.whittle("run", "--", "p/app", timeout=60).stderr)

    def test_a_server_that_is_down_gets_a_warning(self):
        self.build("p", SOURCES, "-s")
        self.name_server()
        self.stop_server()
        self.assertEqual(sum("DEBUGINFOD_URLS" in warning for warning in self.findings()[2]), 2)


if __name__ == "__main__":
    main()
