"""Presses Tab in the real bash, zsh and fish, and sees which words the command then gets."""

import os
import pty
import select
import shutil
import subprocess

from scenario import BUILD, ROOT, Scenario, main

SCRIPTS = ROOT / "packaging/completions"

# What is typed before Tab, and the word that must come of it.
CASES = {
    "whittle ann": "annotate",
    "whittle --vers": "--version",
    "whittle run --herm": "--hermetic",
    "whittle report --by sym": "symbol",
    "whittle report --by=sym": "--by=symbol",
    "whittle time -L a 1,2 --sty": "--style",
    "whittle time --warmup 3 --style noc": "nocolor",
    "whittle report my": "my profile",
    "whittle time --export-json=my": "--export-json=my profile",
    "whittle time --warmup my": "my",
    "whittle diff my": "my profile",
    "whittle diff rel": "release",
    "whittle diff odd": "odd$(id);name",
    "whittle run par": "parse",
    "whittle check --benchmark par": "parse",
    "whittle bisect HEAD rel": "release",
    "whittle store pr": "prune",
    "whittle run -- sha256s": "sha256sum",
    "whittle run --calls -- cat my": "my profile",
}


class Completing(Scenario):
    def setUp(self):
        super().setUp()
        self.env.update(PATH=f"{BUILD}:{os.defpath}", HOME=str(self.dir), TERM="dumb", XDG_CACHE_HOME=str(self.dir))
        self.write("my profile", "")
        self.write("whittle.toml", '[[benchmark]]\nname = "parse"\ncommand = "true"\n')
        self.execute("git", "init", "--quiet")
        self.execute("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "a")
        self.execute("git", "tag", "release")
        self.execute("git", "tag", "odd$(id);name")

    def check_at_a_prompt(self, shell, setup):
        """After Tab, Ctrl-A goes to the line's start, to make it a command that notes its last word."""
        if not shutil.which(shell[0]):
            self.skipTest(f"{shell[0]} is not installed")
        self.write("setup", f"""{setup}\nnote() {{ printf '%s\\n' "${{@: -1}}" >>noted; }}\nPS1='rea''dy> '\n""")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen(shell, stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.dir, env=self.env,
                              start_new_session=True) as process:
            os.close(theirs)
            try:
                for keys in ("source ./setup", *(f"{line}\t\x01note \x05" for line in CASES)):
                    os.write(ours, f"{keys}; echo fini''shed\n".encode())
                    seen = b""
                    while b"ready> " not in seen.partition(b"finished")[2]:
                        self.assertTrue(select.select([ours], [], [], 30)[0], seen)
                        seen += os.read(ours, 4096)
            finally:
                process.kill()
        self.assertEqual(dict(zip(CASES, (self.dir / "noted").read_text().splitlines())), CASES)

    def test_bash(self):
        self.check_at_a_prompt(["bash", "--norc", "-i"], f"source '{SCRIPTS}/whittle.bash'")

    def test_bash_with_its_completion_library(self):
        self.check_at_a_prompt(["bash", "--norc", "-i"],
                               f"source /usr/share/bash-completion/bash_completion; source '{SCRIPTS}/whittle.bash'")

    def test_zsh(self):
        self.check_at_a_prompt(["zsh", "--no-rcs", "-i"],
                               f"fpath=('{SCRIPTS}' $fpath); autoload -U compinit; compinit -u -D; bindkey -e")

    def test_fish(self):
        if not shutil.which("fish"):
            self.skipTest("fish is not installed")
        for line, word in CASES.items():
            offered = self.execute("fish", "--no-config", "--command", "source $argv[1]; complete -C $argv[2]",
                                   SCRIPTS / "whittle.fish", line)
            words = {each.partition("\t")[0] for each in offered.stdout.splitlines()}
            typed = line.split()[-1]
            self.assertEqual(({each for each in words if each.startswith(typed)} or {typed}, offered.stderr),
                             ({word}, ""), line)


if __name__ == "__main__":
    main()
