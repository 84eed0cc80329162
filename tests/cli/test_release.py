"""scripts/release.sh, in a checkout whose `make portable` and `make package` hand over the build under test."""

import shutil

import yaml
from archives import ARCHIVE_NAME, VERSION, archive_of, built_archive, built_programs
from programs import needs_native_engine
from scenario import ROOT, Scenario, main

PACKAGE_NAME = f"whittle_{VERSION}_amd64.deb"
JOBS = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())["jobs"]


@needs_native_engine
class Release(Scenario):
    def setUp(self):
        super().setUp()
        (self.dir / "scripts").mkdir()
        for file in "scripts/release.sh", "CMakeLists.txt":
            shutil.copy(ROOT / file, self.dir / file)
        self.write("Makefile", ".PHONY: package\n"
                               f"portable:\n\tmkdir -p build\n\tcp archive build/{ARCHIVE_NAME}\n"
                               f"package:\n\tdpkg-deb -Znone --nocheck --build package build/{PACKAGE_NAME}\n")
        self.write("archive", built_archive())
        self.write("package/DEBIAN/control", f"Package: whittle\nVersion: {VERSION}\nArchitecture: amd64\n")
        for path, content in built_programs().items():
            self.write(f"package/usr/{path}", content).chmod(0o755)

    def last_script(self, job, tag=f"v{VERSION}", **options):
        script = [step["run"] for step in JOBS[job]["steps"] if "run" in step][-1]
        return self.execute("sh", "-ec", script, env=self.env | {"GITHUB_REF_NAME": tag}, **options)

    def assert_refused(self, reason, **options):
        self.assertIn(reason, self.last_script("build", status=1, **options).stderr)
        self.assertFalse((self.dir / "build/release").exists())

    def test_both_files_are_published_with_their_checksums(self):
        self.write("build/release/whittle-0.0.1-x86_64-linux.tar.gz", "An earlier release")
        self.last_script("build")
        files = self.dir / JOBS["build"]["steps"][-1]["with"]["path"]
        self.write("tools/gh", '#!/bin/sh\necho "$@"\n').chmod(0o755)
        self.env["PATH"] = f"{self.dir / 'tools'}:{self.env['PATH']}"
        self.assertEqual(self.last_script("publish", cwd=files).stdout.splitlines(), [
            f"{ARCHIVE_NAME}: OK", f"{PACKAGE_NAME}: OK",
            f"release create v{VERSION} --verify-tag --generate-notes ./{ARCHIVE_NAME} ./{PACKAGE_NAME} SHA256SUMS"])
        (files / ARCHIVE_NAME).write_bytes(b"damaged")
        self.assertNotIn("release create", self.last_script("publish", cwd=files, status=1).stdout)

    def test_a_tag_of_another_version_builds_nothing(self):
        self.assert_refused(f"Tag v{VERSION}", tag=f"v{VERSION}1")
        self.assertFalse((self.dir / "build").exists())

    def test_an_archive_of_another_version(self):
        self.write("archive", archive_of({"bin/whittle": b"#!/bin/sh\necho whittle 0.0.1\n"}))
        self.assert_refused(f"{ARCHIVE_NAME} does not hold whittle {VERSION}")

    def test_a_build_that_names_no_commit(self):
        program = f"#!/bin/sh\necho whittle {VERSION}\necho commit unknown\n"
        self.write("archive", archive_of({"bin/whittle": program.encode()}))
        self.assert_refused("names no commit")

    def test_a_package_without_its_runtime(self):
        shutil.rmtree(self.dir / "package/usr/libexec")
        self.assert_refused(f"{PACKAGE_NAME} cannot count")


if __name__ == "__main__":
    main()
