"""`whittle diff` on revisions, and the work trees that they are built in."""

from repositories import CONFIG, MAKEFILE, PLANTED, USUAL_WARNINGS, RepositoryScenario, source
from scenario import main

USES_HEADER = '#include "library/extra.h"\n' + source(mix="EXTRA")


class Revisions(RepositoryScenario):
    def test_two_commits_differ_by_the_planted_line(self):
        self.branch()
        self.commit("Slower", {"app.c": "// Shifts every line.\n" + source(mix=PLANTED)})
        self.write("main", b"\x7fELF: a program with the name of a branch")
        diff = self.whittle_json("diff", "main", "HEAD")
        self.assertEqual([(line["file"], line["new_line"], line["text"], line["delta"]) for line in diff["lines"]],
                         [("app.c", 9, PLANTED, 1000)])
        self.assertEqual(diff["warnings"], USUAL_WARNINGS)

    def test_one_commit_built_in_two_directories_gives_an_empty_diff(self):
        profiles = []
        for name in ("a", "a much/longer one"):
            clone = self.outside / name
            self.git("clone", ".", clone)
            environment = {**self.env, "XDG_CACHE_HOME": str(self.outside / name.replace(" ", "-").upper())}
            self.whittle("history", "HEAD", cwd=clone, env=environment)
            profiles += clone.glob(".whittle/store/v1/*/*.whittle")
        self.assertEqual(self.builds(), 2)
        self.assertEqual(profiles[0].parent.name, profiles[1].parent.name)
        diff = self.whittle_json("diff", *profiles)
        self.assertEqual((diff["delta"], diff["functions"], diff["lines"], diff["warnings"]),
                         (0, [], [], USUAL_WARNINGS))

    def test_the_working_tree_counts_and_is_left_alone(self):
        self.execute("make")
        self.write("app.c", USES_HEADER)
        self.git("add", "app.c")
        self.write("library/extra.h", f"#define EXTRA {PLANTED}\n")
        self.write("odd \udcff name", "")
        before = self.snapshot()
        self.assertEqual(self.whittle_json("diff", "main")["delta"], 1000)
        self.assertEqual(self.snapshot(), before)

    def test_nothing_is_built_twice(self):
        self.commit("Docs", {"README.md": "Words\n"})
        self.whittle("diff", "HEAD~", "HEAD")
        self.assertLessEqual(self.builds(), 1, "the second build is incremental")
        self.assertNotIn("measuring", self.whittle("diff", "HEAD~", "HEAD").stderr)

    def test_other_conditions_are_measured_anew(self):
        self.whittle("diff", "HEAD")
        self.configure('env = { MODE = "fast" }')
        self.assertIn(f"measuring hash at HEAD ({self.first[:10]})", self.whittle("diff", "HEAD").stderr)

    def test_changes_that_make_cannot_see_are_built(self):
        self.commit("Header", {"app.c": USES_HEADER, "library/extra.h": "#define EXTRA\n"})
        self.commit("Edit the header", {"library/extra.h": f"#define EXTRA {PLANTED}\n"})
        self.commit("Other flags", {"Makefile": MAKEFILE.replace("-O1", "-O0")})
        self.assertEqual(self.whittle_json("diff", "HEAD~2", "HEAD~")["delta"], 1000)
        diff = self.whittle_json("diff", "HEAD~", "HEAD")
        self.assertGreater(diff["delta"], 100_000)
        self.assertIn("-O0", " ".join(diff["warnings"]))

    def test_submodules_follow_each_revision(self):
        library = self.outside / "library"
        self.git("init", library)
        for extra in ("", PLANTED):
            (library / "extra.h").write_text(f"#define EXTRA {extra}\n")
            self.git("add", ".", cwd=library)
            self.git("commit", "-m", "Edit", cwd=library)
        self.git("submodule", "add", library, "library")
        self.git("checkout", "HEAD~", cwd=self.dir / "library")
        self.commit("Use the library", {"app.c": USES_HEADER})
        self.git("checkout", "main", cwd=self.dir / "library")
        self.assertEqual(self.whittle_json("diff", "HEAD")["delta"], 1000)
        self.commit("Update the library", {})
        before = self.snapshot()
        self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD")["delta"], 1000)
        self.assertEqual(self.snapshot(), before)

    def test_inputs_reach_revisions_that_lack_them(self):
        config = CONFIG + 'prepare = "test -f data/input"\n'
        self.commit("Need data", {"whittle.toml": config, "data/input": ""})
        self.assertIn("`inputs`", self.whittle("diff", "HEAD~", "HEAD", status=125).stderr)
        self.write("whittle.toml", 'inputs = ["data"]\n' + config)
        self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD")["delta"], 0)

    def test_a_shallow_clone_is_told_the_fix(self):
        self.commit("Second", {})
        clone = self.outside / "shallow"
        self.git("clone", "--depth=1", self.dir.as_uri(), clone)
        for command in (("diff", "HEAD~"), ("check", "--against", self.first), ("bisect", "HEAD~", "HEAD")):
            self.assertIn("git fetch --unshallow", self.whittle(*command, cwd=clone, status=2).stderr)

    def test_a_name_must_be_a_file_or_a_revision(self):
        self.assertIn("no file mian, and there is no revision mian", self.whittle("diff", "mian", status=2).stderr)
        self.assertIn("two of a kind", self.whittle("diff", "app.c", "main", status=2).stderr)


if __name__ == "__main__":
    main()
