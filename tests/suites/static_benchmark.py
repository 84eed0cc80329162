"""Builds a static Google Benchmark from Debian's source, and leaves libbenchmark.a and include/ in the given folder."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from debian import Archive

with tempfile.TemporaryDirectory() as scratch:
    source = Archive(Path(scratch)).source("benchmark", patched=False)
    build = source / "static"
    subprocess.run(["cmake", "-S", source, "-B", build, "--log-level=WARNING", "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
                    "-DBENCHMARK_ENABLE_TESTING=OFF", "-DBENCHMARK_ENABLE_WERROR=OFF"], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "benchmark"], check=True, stdout=subprocess.DEVNULL)
    shutil.copytree(source / "include", Path(sys.argv[1], "include"), dirs_exist_ok=True)
    shutil.copy(build / "src/libbenchmark.a", sys.argv[1])
