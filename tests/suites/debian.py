"""Unpacks Debian's source and binary packages without installing them.

apt works in a private state folder, on the machine's own Debian archives, so this needs no root and changes no setting.
"""

import getpass
import subprocess
import sys


class Archive:
    """The packages on offer. `scratch` is an empty folder, which receives all that is unpacked."""

    def __init__(self, scratch):
        self.scratch = scratch
        archives = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)",
                                            "Created-By: Packages", "Origin: Debian", "Component: main"], text=True)
        if not archives:
            sys.exit("apt knows none of Debian's archives; run apt-get update.")
        entries = {f"{kind} {archive} main\n" for archive in archives.splitlines() for kind in ("deb", "deb-src")}
        (scratch / "sources.list").write_text("".join(sorted(entries)))
        (scratch / "lists/partial").mkdir(parents=True)
        self._apt("update", "--error-on=any")

    def source(self, package, patched=True):
        """The source tree of NAME or NAME=VERSION, with Debian's patches or without."""
        unpacking = "--no-check -x" if patched else "--skip-patches --no-check -x"  # apt has checked the download.
        self._apt("source", package, f"--option=DPkg::Source-Options={unpacking}")
        [rules] = self.scratch.glob("*/debian/rules")
        return rules.parents[1]

    def binary(self, package):
        """A folder with the files of NAME or NAME=VERSION."""
        self._apt("download", package)
        [file] = self.scratch.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", file, self.scratch / "binary"], check=True)
        return self.scratch / "binary"

    def _apt(self, *arguments):
        settings = {"Dir::Etc::SourceList": self.scratch / "sources.list", "Dir::Etc::SourceParts": "-",
                    "Dir::State::Lists": self.scratch / "lists", "Dir::Cache": self.scratch,
                    "APT::Sandbox::User": getpass.getuser()}
        options = [f"--option={name}={value}" for name, value in settings.items()]
        subprocess.run(["apt-get", "-qq", *options, *arguments], cwd=self.scratch, stdout=subprocess.DEVNULL,
                       check=True)
