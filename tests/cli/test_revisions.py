"""`whittle diff` on revisions, and the work trees that they are built in."""

import os
import shutil

from repositories import CONFIG, MAKEFILE, PLANTED, USUAL_WARNINGS, RepositoryScenario, source
from scenario import main

USES_HEADER = '#include "library/extra.h"\n' + source(mix="EXTRA")
# Git 2.25 lacks these options.
OLD_GIT = f"""#!/bin/sh
case "$*" in *rev-parse*--end-of-options* | *--object-format*) exit 129;; esac
exec {shutil.which("git")} "$@"
"""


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
        self.commit("Slower", {"app.c": source(mix=PLANTED)})
        self.whittle("diff", "HEAD~", "HEAD")
        self.assertNotIn("measuring", self.whittle("diff", "HEAD~", "HEAD").stderr)
        shutil.rmtree(self.dir / ".whittle")
        again = self.whittle("diff", "HEAD~", "HEAD").stderr
        self.assertEqual((again.count("measuring"), again.count("building"), self.builds()), (2, 0, 2))

    def test_without_incremental_no_tree_outlives_its_command(self):
        self.write("whittle.toml", "incremental = false\n" + CONFIG)
        for builds in (1, 2):
            shutil.rmtree(self.dir / ".whittle", ignore_errors=True)
            self.whittle("history", "HEAD")
            self.assertEqual(self.builds(), builds)

    def test_a_tracked_file_that_ends_in_d_hides_no_edit_of_a_header(self):
        self.commit("Header", {"app.c": USES_HEADER, "library/extra.h": "#define EXTRA\n",
                               "probes.d": "provider app { probe start(); };\n"})
        self.whittle("history", "HEAD..HEAD")
        self.commit("Edit the header", {"library/extra.h": f"#define EXTRA {PLANTED}\n"})
        self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD")["delta"], 1000)

    def test_a_program_among_the_inputs_does_not_pass_for_a_fresh_build(self):
        self.commit("Slower", {"app.c": source(mix=PLANTED)})
        self.execute("make")
        self.write("whittle.toml", 'inputs = ["app"]\n' + CONFIG)
        self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD")["delta"], 1000)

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

    def test_an_old_git_finds_revisions_and_fetches_submodules(self):
        library = self.outside / "library"
        self.git("clone", self.dir, library)
        (library / "extra.h").write_text(f"#define EXTRA {PLANTED}\n")
        self.git("add", ".", cwd=library)
        self.git("commit", "-m", "Edit", cwd=library)
        self.git("submodule", "add", library, "library")
        self.commit("Use the library", {"app.c": USES_HEADER})
        self.git("submodule", "deinit", "library")
        shutil.rmtree(self.dir / ".git/modules")
        self.write("../old/git", OLD_GIT).chmod(0o755)
        self.env["PATH"] = f"{self.outside / 'old'}:{self.env['PATH']}"
        self.assertEqual(self.whittle_json("diff", "HEAD~", "HEAD")["delta"], 1000)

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


class KindsOfRepository(RepositoryScenario):
    """The build asks git for its revision, which has to be the one that is being built."""

    def plant(self):
        build = 'build = "git describe --tags --dirty >>$BUILD_LOG.names && make"'
        self.commit("Describe", {"whittle.toml": CONFIG.replace('build = "make"', build)})
        self.git("tag", "old")
        self.commit("Slower", {"app.c": source(mix=PLANTED)})
        self.git("tag", "new")
        self.git("config", "uploadpack.allowFilter", "true")

    def assert_measures(self, folder):
        names = self.outside / "builds.names"
        names.unlink(missing_ok=True)
        self.assertEqual(self.whittle_json("diff", "old", "new", cwd=folder)["delta"], 1000)
        self.assertEqual(sorted(names.read_text().split()), ["new", "old"])

    def start_again(self, option):
        shutil.rmtree(self.dir / ".git")
        if self.execute("git", "init", option, status=None).returncode != 0:
            self.skipTest(f"git lacks {option}; name the folder of a newer one in WHITTLE_TEST_GIT")
        self.plant()

    def test_reftable(self):
        if "WHITTLE_TEST_GIT" in os.environ:
            self.env["PATH"] = f"{os.environ['WHITTLE_TEST_GIT']}:{self.env['PATH']}"
        self.start_again("--ref-format=reftable")
        before = self.snapshot()
        self.assert_measures(self.dir)
        self.assertEqual(self.snapshot(), before)

    def test_sha256(self):
        self.start_again("--object-format=sha256")
        self.assert_measures(self.dir)

    def test_partial_clones_of_a_local_remote(self):
        self.plant()
        # Git's default lets only the user, and no repository, name a local address.
        self.git("config", "--global", "--unset", "protocol.file.allow")
        for kind, remote in (("blob:none", self.dir.as_uri()), ("tree:0", self.dir.as_uri()),
                             ("blob:limit=1", "../my project")):
            with self.subTest(kind):
                clone = self.outside / kind.replace(":", " ")
                self.git("clone", f"--filter={kind}", self.dir.as_uri(), clone)
                self.git("remote", "set-url", "origin", remote, cwd=clone)
                self.assert_measures(clone)

    def test_a_work_tree_of_a_bare_repository(self):
        self.plant()
        self.git("clone", "--bare", ".", self.outside / "bare")
        self.git("worktree", "add", "../linked", "main", cwd=self.outside / "bare")
        self.assert_measures(self.outside / "linked")


if __name__ == "__main__":
    main()
