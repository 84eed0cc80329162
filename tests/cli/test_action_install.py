"""How the GitHub Action gets its whittle and its Python, in images that have little."""

import shutil
import sys
from pathlib import Path

from action_scenario import ActionScenario
from archives import ARCHIVE_NAME, VERSION, archive_of, built_archive, image_with, sha256
from github_mock import JOB_TOKEN, PERSONAL_TOKEN, WHITTLE_REPOSITORY, git_authorization
from programs import needs_native_engine
from scenario import ROOT, WHITTLE, main

TAG = f"v{VERSION}"


class OwnWhittleScenario(ActionScenario):
    """The action's checkout has a Makefile that installs the whittle under test, since a real build takes minutes."""

    def setUp(self):
        super().setUp()
        self.action = self.outside / "action"
        for folder in "action", "scripts":
            shutil.copytree(ROOT / folder, self.action / folder)
        for file in "action.yml", "CMakeLists.txt":
            shutil.copy(ROOT / file, self.action)
        (self.action / "src").mkdir()
        (self.action / "src/main.cpp").write_text("one")
        self.installs = self.outside / "installs"
        (self.action / "Makefile").write_text(
            f'install:\n\techo "[$(CXX)]" >>{self.installs}\n\tmkdir -p $(PREFIX)/bin\n'
            f"\tprintf '#!/bin/sh\\nexec {WHITTLE} \"$$@\"\\n' >$(PREFIX)/bin/whittle\n"
            "\tchmod +x $(PREFIX)/bin/whittle\n")

    def release(self):
        """Publishes the build under test, and has the job use the action at that release's tag."""
        self.github.add_release_file(TAG, ARCHIVE_NAME, built_archive())
        checksums = f"{'0' * 64}  whittle_{VERSION}_amd64.deb\n{sha256(built_archive())}  {ARCHIVE_NAME}\n"
        self.github.add_release_file(TAG, "SHA256SUMS", checksums.encode())
        self.action_repository, self.action_ref = WHITTLE_REPOSITORY, TAG


class Builds(OwnWhittleScenario):
    def test_built_once_for_each_source(self):
        self.env["CXX"] = "the-projects-compiler"
        self.assertIn("built from source, since the action is used by its path", self.push("main", 0, whittle="").log)
        self.pull_request(1, whittle="")
        self.assertEqual(self.installs.read_text(), "[g++]\n")
        (self.action / "src/main.cpp").write_text("two")
        self.pull_request(1, whittle="")
        self.assertEqual(self.installs.read_text(), "[g++]\n" * 2)

    def test_a_failed_build_is_reported_and_not_cached(self):
        (self.action / "Makefile").write_text("install:\n\tmkdir -p $(PREFIX)/bin\n\tfalse\n")
        self.assertIn("Use the action at a release's tag", self.pull_request(125, whittle="").summary)
        self.assertEqual(self.cache.entries, [])

    def test_a_given_whittle_is_found_on_the_path(self):
        self.path = f"{WHITTLE.parent}:{self.path}"
        self.push("main", 0, whittle="whittle")
        self.assertFalse(self.installs.exists())


@needs_native_engine
class Releases(OwnWhittleScenario):
    def setUp(self):
        super().setUp()
        self.release()

    def assert_builds(self, reason):
        run = self.push("main", 0, whittle="")
        self.assertEqual(run.commands, ["notice"])
        self.assertRegex(run.log, f"built from source, since .*{reason}")
        self.assertTrue(self.installs.exists())
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 0)

    def test_downloaded_once(self):
        self.assertEqual(self.push("main", 0, whittle="").commands, [])
        from_main = self.stored_results()
        self.assert_base(self.pull_request(1, whittle=""), self.tip)
        self.assertLessEqual(from_main, self.stored_results())
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 1)
        self.assertFalse(self.installs.exists())

    def test_a_ref_gets_the_release_only_if_it_is_at_its_commit(self):
        self.github.whittle_folder = self.dir
        self.git("tag", "--annotate", "--message", "Release", TAG, self.fork)
        self.git("tag", "--annotate", "--message", "Major", "v0", self.fork)
        self.git("branch", "stable", self.fork)
        self.git("branch", "old/main", self.fork)
        for self.action_ref in "main", self.tip:
            self.assert_builds(f"no release belongs to {WHITTLE_REPOSITORY}@{self.action_ref}")
        for self.action_ref in self.fork, "v0", "stable":
            self.cache.entries.clear()
            self.cache.folder /= "again"
            self.assertEqual(self.push("main", 0, whittle="").commands, [])
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 3)

    def test_a_repository_that_cannot_be_read_is_built(self):
        self.action_ref = self.fork
        self.assert_builds("could not be listed")

    def test_a_tag_without_its_files_is_built(self):
        self.github.add_release_file(TAG, "SHA256SUMS", b"<html>Sign in")
        self.assert_builds(f"does not list {ARCHIVE_NAME}")
        self.github.files.clear()
        self.assert_builds("404")

    def test_a_replaced_archive_is_not_run_or_cached(self):
        witness = self.outside / "witness"
        self.github.add_release_file(TAG, ARCHIVE_NAME, archive_of({"bin/whittle": f"#!/bin/sh\n>{witness}".encode()}))
        self.assertIn(f"not {sha256(built_archive())}", self.pull_request(125, whittle="").summary)
        self.assertFalse(witness.exists() or self.installs.exists())
        self.assertEqual(self.cache.entries, [])

    def test_a_damaged_cache_is_passed_over(self):
        self.push("main", 0, whittle="")
        [cached] = self.cache.folder.glob("*/whittle.tar.gz")
        cached.write_bytes(archive_of({"bin/whittle": b"#!/bin/sh\n"}))
        self.pull_request(1, whittle="")
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 2)

    def test_a_server_that_stumbles_is_asked_again(self):
        self.github.add_release_file(TAG, ARCHIVE_NAME, [502, 429, built_archive()])
        self.push("main", 0, whittle="")
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 3)

    def test_no_request_for_whittle_has_a_token(self):
        self.github.whittle_folder = self.dir
        self.git("tag", TAG, self.fork)
        self.action_ref = self.fork
        self.check_out_merge()
        self.git("config", f"http.{self.github.url}/.extraheader", f"Authorization: {git_authorization(JOB_TOKEN)}",
                 cwd=self.workspace)
        self.pull_request_job(1, whittle="", token=PERSONAL_TOKEN)
        self.assertEqual(self.github.downloads(ARCHIVE_NAME), 1)
        self.assertNotIn("authorization", str(self.github.public_requests).lower())


class NamedArchives(OwnWhittleScenario):
    def check_with(self, content, status):
        self.check_out_merge()
        (self.outside / "tool.tgz").write_bytes(content)
        return self.pull_request_job(status, whittle="", archive="../tool.tgz", archive_sha256=sha256(content))

    def test_a_path(self):
        self.assert_base(self.check_with(built_archive(), 1), self.tip)
        self.assertFalse(self.installs.exists())

    def test_a_url_takes_the_place_of_the_release(self):
        self.release()
        url = self.github.add_release_file("other", "tool.tgz", built_archive())
        for _ in range(2):
            self.push("main", 0, whittle="", archive=url, archive_sha256=sha256(built_archive()).upper())
        self.assertEqual((self.github.downloads("tool.tgz"), self.github.downloads(ARCHIVE_NAME)), (1, 0))

    def test_a_failed_download_keeps_the_signature_out_of_the_comment(self):
        url = f"{self.github.url}/absent?signature=private"
        self.pull_request(125, whittle="", archive=url, archive_sha256="0" * 64)
        [comment] = self.github.comments
        self.assertIn("/absent could not be fetched", comment["body"])
        self.assertNotIn("private", comment["body"])

    def test_archives_that_hold_no_working_whittle(self):
        for content, status, reason in ((b"<html>", 2, "not a .tar.gz"), (built_archive()[:9999], 2, "not a .tar.gz"),
                                        (archive_of({"whittle": b""}), 2, "holds bin/whittle"),
                                        (archive_of({"bin/whittle": b"\x7fELF"}), 125, "does not run")):
            with self.subTest(content[:9]):
                self.assertIn(reason, self.check_with(content, status).summary)

    def test_mistakes_in_the_inputs(self):
        url, digits = f"{self.github.url}/tool.tgz", "0" * 64
        self.check_out_merge()
        for whittle, archive, checksum, reason in (
                ("", url, "", "needs `archive-sha256`"), ("", "", digits, "Set that too"),
                ("whittle", url, digits, "only one"), ("", "absent.tgz", digits, "neither a file"),
                ("", url.replace("//", "//name:word@"), digits, "no user name")):
            with self.subTest(reason):
                run = self.pull_request_job(2, whittle=whittle, archive=archive, archive_sha256=checksum)
                self.assertIn(reason, run.summary)
        self.assertEqual(self.github.public_requests, [])


@needs_native_engine
class Images(OwnWhittleScenario):
    """The job's PATH has no bash, Python, tar or curl. A package manager is a script that notes what it is asked."""

    def setUp(self):
        super().setUp()
        self.release()
        self.python = shutil.which("python3", path=self.path.split(":")[0]) or sys.executable
        self.bin = self.outside / "bin"
        git = shutil.which("git", path=self.path)
        self.path = image_with(self.bin, "sh", "dirname", "sed", "grep", "env")
        (self.bin / "git").symlink_to(git)
        self.job_variables = {}
        self.requests = self.outside / "requests"
        self.requests.touch()
        self.add_program("id", "echo 0")

    def add_program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def add_manager(self, name, package, program="python3"):
        link = f'{shutil.which("ln")} -sf {Path(self.python).resolve()} {self.bin / program}'
        self.add_program(name, f'echo "{name} $*" >>{self.requests}\ncase "$*" in *" {package}") {link};; esac')

    def test_a_new_python_beside_an_old_one(self):
        self.add_program("python3", "exit 1")
        (self.bin / "python3.12").symlink_to(self.python)
        self.add_manager("apk", "python3")
        run = self.pull_request(1, whittle="")
        self.assert_base(run, self.tip)
        self.assertIn("did not install make or the C library's debug symbols", run.log)
        self.assertEqual(self.requests.read_text(), "")

    def test_python_is_installed(self):
        for manager, package, program, asked in (
                ("apk", "python3", "python3", ["add --no-cache python3"]),
                ("dnf", "python3", "python3", ["install -y python3"]),
                ("microdnf", "python3.11", "python3.11", ["install -y python3", "install -y python3.11"]),
                ("zypper", "python3", "python3", ["--non-interactive install python3"])):
            with self.subTest(manager):
                self.add_manager(manager, package, program)
                self.assertIn("needs Python 3.8", self.push("main", 0, whittle="").log)
                self.assertEqual(self.requests.read_text().splitlines(), [f"{manager} {words}" for words in asked])
                for file in self.bin / manager, self.bin / program, self.requests:
                    file.unlink()

    def test_debian_gets_python_and_symbols_but_no_compiler(self):
        self.add_program("dpkg-query", "exit 1")
        self.add_manager("apt-get", "python3")
        self.assertNotIn("did not install", self.push("main", 0, whittle="").log)
        installed = [line.split("=300 ")[1] for line in self.requests.read_text().splitlines() if "install" in line]
        self.assertEqual(installed, ["ca-certificates python3", "libc6-dbg"])

    def test_an_ordinary_user_on_debian_goes_on_without_symbols(self):
        (self.bin / "python3").symlink_to(self.python)
        self.add_program("id", "echo 1001")
        self.add_program("dpkg-query", "exit 1")
        self.add_manager("apt-get", "python3")
        self.assertIn("did not install", self.pull_request(1, whittle="").log)

    def test_no_python_and_no_way_to_it(self):
        def assert_refused():
            run = self.push("main", 125, whittle="")
            self.assertIn("needs Python 3.8", run.summary)
            self.assertEqual((run.commands, self.requests.read_text()), (["error"], ""))

        assert_refused()
        self.add_manager("apk", "python3")
        self.job_variables = {"WHITTLE_NO_APT": "1"}
        assert_refused()
        self.job_variables = {}
        self.add_program("id", "echo 1001")
        assert_refused()

    def test_no_git(self):
        (self.bin / "python3").symlink_to(self.python)
        (self.bin / "git").unlink()
        self.assertIn("has no git", self.push("main", 2, whittle="").summary)


if __name__ == "__main__":
    main()
