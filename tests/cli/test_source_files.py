"""Which file's text a profile shows: the one that was compiled, or none."""

from programs import ProgramScenario, needs_native_engine
from scenario import main

REAL = "volatile int total;\nint main(void) {\n  for (int step = 0; step < 9000; ++step) total += step;\n}\n"
UNLIKE = "/* Something else. */\n\nstatic int decoy;\nint main(void) { return decoy; }\n"
LOOKALIKE = REAL.replace("total += step", "total -= step")


class SourceScenario(ProgramScenario):
    def shown(self, profile, *options):
        """The text of line 3 of work.c, and the warnings."""
        annotation = self.whittle_json("annotate", profile, "work.c", *options)
        texts = [line["text"] for file in annotation["files"] for line in file["lines"] if line["line"] == 3]
        return "".join(texts).strip(), " ".join(annotation["warnings"])

    def assert_real(self, profile, *options):
        self.assertEqual(self.shown(profile, *options), (REAL.splitlines()[2].strip(), ""))

    def assert_left_out(self, profile):
        text, warnings = self.shown(profile)
        self.assertEqual(text, "")
        self.assertRegex(warnings, "source of work.c is left out.*--source-map")


@needs_native_engine
class OwnProfiles(SourceScenario):
    def build_inner(self, mapped_to=".", compiler="gcc"):
        self.build("inner", {"work.c": REAL}, f"-ffile-prefix-map={self.dir.resolve()}/inner={mapped_to}",
                   compiler=compiler)

    def run_from_top(self, *options, program="inner/app"):
        self.whittle("run", "-o", "top.whittle", *options, "--", program)
        return "top.whittle"

    def test_the_file_beside_the_program_wins_over_one_that_does_not_fit(self):
        self.write("work.c", UNLIKE)
        self.build_inner()
        self.assert_real(self.run_from_top())

    def test_the_file_is_found_above_the_program(self):
        self.build_inner()
        (self.dir / "inner/bin").mkdir()
        (self.dir / "inner/app").rename(self.dir / "inner/bin/app")
        self.assert_real(self.run_from_top(program="inner/bin/app"))

    def test_a_file_that_does_not_fit_is_not_shown_for_lack_of_another(self):
        self.write("work.c", UNLIKE)
        self.build_inner()
        (self.dir / "inner/work.c").unlink()
        self.assert_left_out(self.run_from_top())

    def test_a_macro_in_lower_case_may_define_the_functions(self):
        source = "#define make(name) int ma##name(void) { return 0; }\n\nmake(in)\n"
        self.build("inner", {"work.c": source}, f"-ffile-prefix-map={self.dir.resolve()}/inner=.")
        self.assertEqual(self.shown(self.run_from_top()), ("make(in)", ""))

    def test_two_files_that_fit_need_the_option_or_a_checksum(self):
        self.write("work.c", LOOKALIKE)
        self.build_inner()
        self.assert_left_out(self.run_from_top())
        self.assert_real(self.run_from_top("--source-map", ".=inner"))
        self.build_inner(compiler="clang")
        self.assert_real(self.run_from_top())

    def test_a_folder_is_mapped_by_whole_names(self):
        self.build_inner("/no/such/checkout")
        self.assert_real(self.run_from_top("--source-map", "/elsewhere=.", "--source-map", "/no/such/checkout/=inner"))
        self.write("out/work.c", LOOKALIKE)
        self.assertEqual(self.shown(self.run_from_top("--source-map", "/no/such/check=."))[0], "")

    def test_a_mapping_to_no_folder_is_named(self):
        self.build_inner()
        self.assertIn("as iner is no folder", self.shown(self.run_from_top("--source-map", ".=iner"))[1])

    def test_a_mapping_needs_two_folders(self):
        for mapping in "inner", "=inner", "inner=":
            self.assertIn("OLD=NEW", self.whittle("run", "--source-map", mapping, "--", "true", status=125).stderr)

    def test_size_does_not_count_the_lines_of_another_file(self):
        def source_lines():
            return self.whittle_json("size", "inner/app", "--by", "file").get("source_lines")
        self.build_inner()
        self.assertEqual(source_lines(), 4)
        self.write("work.c", UNLIKE * 5)
        self.assertIsNone(source_lines())


class ForeignProfiles(SourceScenario):
    def foreign(self, path):
        return self.write("inner/costs.out", f"events: Ir\nfl={path}\nfn=main\n3 27000\n")

    def test_two_files_of_one_name_need_the_option(self):
        self.write("inner/work.c", REAL)
        self.write("work.c", LOOKALIKE)
        self.assert_left_out(self.foreign("work.c"))
        self.assert_real(self.foreign("work.c"), "--source-map", ".=inner")

    def test_a_folder_of_another_machine_is_mapped(self):
        self.write("inner/work.c", REAL)
        self.assert_real(self.foreign("/builder/tree/work.c"), "--source-map", "/builder/tree=inner")


if __name__ == "__main__":
    main()
