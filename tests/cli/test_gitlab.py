"""The script of examples/ci/gitlab-check.yml, under the variables of each kind of pipeline."""

import os
import shutil
import unittest

import github_mock
import yaml
from archives import ARCHIVE_NAME, archive_of, built_archive, image_with, sha256
from diverged import DivergedScenario, app
from scenario import ROOT, main

[JOB] = yaml.safe_load((ROOT / "examples/ci/gitlab-check.yml").read_text()).values()


class JobScenario(DivergedScenario):
    """The job's image, `self.bin`, has only what the example asks for. Its archive is on a server on loopback."""

    def setUp(self):
        super().setUp()
        self.server = github_mock.GitHub(self.dir, {})
        self.addCleanup(self.server.close)
        self.bin = self.outside / "bin"
        self.variables = {name: value for name, value in self.env.items() if not name.lower().endswith("_proxy")}
        self.variables.update(
            PATH=image_with(self.bin, "sh", "git", "tar", "gzip", "sha256sum", "mktemp", "curl"),
            TMPDIR=str(self.outside), CI_PROJECT_DIR=str(self.dir), CI_MERGE_REQUEST_DIFF_BASE_SHA=self.fork,
            WHITTLE_URL=self.server.add_release_file("v1", ARCHIVE_NAME, built_archive()),
            WHITTLE_SHA256=sha256(built_archive()))

    def job(self, status, **options):
        """Runs the job's lines in one shell, as GitLab does."""
        script = "\n".join(JOB["before_script"] + JOB["script"])
        return self.execute("sh", "-ec", script, status=status, env=self.variables, **options)

    def pipeline(self, target, status):
        """The job's artifact."""
        self.variables["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = target
        self.job(status)
        [artifact] = JOB["artifacts"]["paths"]
        return (self.dir / artifact).read_text()


class Pipelines(JobScenario):
    def test_a_gain_on_the_target_does_not_hide_a_loss_in_merged_results(self):
        self.merge()
        self.assertIn(self.tip[:7], self.pipeline(self.tip, status=1))

    def test_a_detached_pipeline_has_no_target_commit(self):
        self.assertIn(self.fork[:7], self.pipeline("", status=1))

    def test_a_later_pipeline_finds_the_base_measured(self):
        def results():
            self.pipeline("", status=1)
            return {file: file.stat().st_mtime_ns for file in self.dir.glob(f".whittle/store/**/{self.fork}.json")}

        first = results()
        self.assertTrue(first)
        self.assertEqual(results(), first)

    def test_a_loss_on_the_target_is_not_blamed_on_the_request(self):
        self.commit("Mend", {"app.c": app(100_000)})
        self.git("switch", "main")
        target = self.commit("Lose on main", {"app.c": app(200_000)})
        self.merge()
        self.pipeline(target, status=0)


class Images(JobScenario):
    def test_wget_does_as_well_as_curl(self):
        (self.bin / "curl").unlink()
        self.assertIn("Add curl or wget", self.job(125).stderr)
        (self.bin / "wget").symlink_to(shutil.which("wget"))
        self.assertIn(self.fork[:7], self.pipeline("", status=1))

    def test_an_archive_that_is_replaced_or_gone_is_not_run(self):
        self.server.add_release_file("v1", ARCHIVE_NAME, archive_of({"bin/whittle": b"#!/bin/sh\n"}))
        self.assertIn("not WHITTLE_SHA256", self.job(125).stderr)
        self.server.files.clear()
        self.assertIn("Check WHITTLE_URL", self.job(125).stderr)

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_an_ordinary_user_without_a_home_in_a_clone_that_root_made(self):
        self.execute("chmod", "-R", "a+rwX", self.outside)
        for name in "XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL":
            del self.variables[name]
        self.variables["HOME"] = "/"
        self.job(1, user=65534, group=65534, extra_groups=[])
        self.assertIn(self.fork[:7], (self.dir / "whittle.md").read_text())


if __name__ == "__main__":
    main()
