"""The commit that `whittle --version` names is that of the source, or else unknown."""

import re
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from scenario import ROOT, Scenario, main  # noqa: E402


class Commit(Scenario):
    def setUp(self):
        super().setUp()
        self.write("source/cmake/archived_commit.txt", "$Format:%H$\n")
        self.write("source/file", "first")
        shutil.copy(ROOT / ".gitattributes", self.dir / "source")
        self.git("init")
        self.first = self.commit()

    def git(self, *arguments):
        return self.execute("git", "-C", "source", "-c", "user.name=Tester", "-c", "user.email=tester@localhost",
                            *arguments).stdout.strip()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--message=Change")
        return self.git("rev-parse", "HEAD")

    def named(self, source):
        self.execute("cmake", f"-Dsource={self.dir / source}", "-Doutput=commit.c", "-P",
                     ROOT / "cmake/write_commit.cmake")
        return re.search('"(.*)"', (self.dir / "commit.c").read_text())[1]

    def test_a_change_to_a_tracked_file_is_told(self):
        self.write("source/untracked", "")
        self.assertEqual(self.named("source"), self.first)
        self.write("source/file", "second")
        self.assertEqual(self.named("source"), f"{self.first}-dirty")

    def test_the_same_answer_rebuilds_nothing(self):
        self.named("source")
        written = (self.dir / "commit.c").stat().st_mtime_ns
        self.named("source")
        self.assertEqual((self.dir / "commit.c").stat().st_mtime_ns, written)

    def test_each_worktree_has_its_own(self):
        self.git("worktree", "add", "--detach", self.dir / "other tree")
        self.write("source/file", "second")
        self.assertEqual([self.commit(), self.first], [self.named("source"), self.named("other tree")])

    def test_an_archive_keeps_it(self):
        self.git("archive", "--prefix=unpacked/", "--output", self.dir / "source.tar", "HEAD")
        self.execute("tar", "--extract", "--file=source.tar")
        self.assertEqual(self.named("unpacked"), self.first)

    def test_a_copy_inside_another_repository_has_none(self):
        shutil.copytree(self.dir / "source/cmake", self.dir / "source/copy/cmake")
        self.assertEqual(self.named("source/copy"), "unknown")


if __name__ == "__main__":
    main()
