"""What every command-line scenario shares: a scratch folder and ways to run things in it."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHITTLE_BUILD", ROOT / "build"))
WHITTLE = BUILD / "whittle"
main = unittest.main


class Scenario(unittest.TestCase):
    """Each test runs in a fresh folder, `self.dir`, with `self.env` as its environment."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="whittle-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        self.env = dict(os.environ, XDG_CACHE_HOME=str(BUILD / "test-cache"))
        for name in "COLUMNS", "DEBUGINFOD_URLS":
            self.env.pop(name, None)

    def execute(self, *command, status=0, **options):
        """Runs a command and checks its exit status; `status=None` accepts any."""
        options = {"cwd": self.dir, "env": self.env, "timeout": 600, "errors": "surrogateescape", **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("stderr", subprocess.PIPE)
        result = subprocess.run([str(word) for word in command], **options)
        if status is not None:
            self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}\n{result.stderr}")
        return result

    def whittle(self, *arguments, **options):
        return self.execute(WHITTLE, *arguments, **options)

    def whittle_json(self, *arguments, **options):
        return json.loads(self.whittle(*arguments, "--json", **options).stdout)

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
        return path
