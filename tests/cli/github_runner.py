"""Runs a composite action's action.yml as GitHub's runner would, so that tests go through its real wiring.

It knows only the part of the language that the action uses, and fails on anything else.
"""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

STEP_KEYS = {"name", "id", "if", "continue-on-error", "shell", "run", "env", "uses", "with"}


class Cache:
    """Stands for actions/cache. An entry never changes, and a run sees those of its own ref and then those of main."""

    def __init__(self, folder):
        self.folder = folder
        self.entries = []
        self.is_down = False

    def restore(self, ref, options):
        prefixes = [options["key"], *options.get("restore-keys", "").splitlines()]
        for scope in ref, "refs/heads/main":
            for prefix in prefixes:
                for entry_ref, key, path, copy in reversed(self.entries):
                    if (entry_ref, path) == (scope, options["path"]) and key.startswith(prefix):
                        shutil.copytree(copy, path, dirs_exist_ok=True)
                        return

    def save(self, ref, options):
        entry = (ref, options["key"], options["path"])
        if Path(options["path"]).exists() and entry not in (known[:3] for known in self.entries):
            self.entries.append((*entry, shutil.copytree(options["path"], self.folder / str(len(self.entries)))))


@dataclass
class Run:
    status: int = 0
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    commands: list = field(default_factory=list)  # The name of each command in the log that the runner would obey.


def obeyed_commands(log):
    resume = None
    for line in re.split(r"[\r\n]", log):
        command = re.match(r"\s*::([\w-]+).*?::(.*)", line) or re.search(r"##\[([\w-]+).*?\](.*)", line)
        if command and resume:
            resume = None if command[1] == resume else resume
        elif command and command[1] == "stop-commands":
            resume = command[2]
        elif command:
            yield command[1]
    assert resume is None, "The step left commands turned off for the rest of the job."


def read_outputs(text):
    outputs, lines = {}, iter(text.splitlines())
    for line in lines:
        name, operator, rest = re.split("(<<|=)", line, maxsplit=1)
        outputs[name] = rest if operator == "=" else "\n".join(iter(lines.__next__, rest))
    return outputs


class Runner:
    def __init__(self, action_folder, environment, github, cache):
        self.action = yaml.safe_load((action_folder / "action.yml").read_text())
        self.environment = environment | {"GITHUB_ACTION_PATH": str(action_folder)}
        self.values = {f"github.{name}": value for name, value in github.items()}
        self.cache = cache
        self.result = Run()

    def run(self, inputs):
        assert set(inputs) <= set(self.action["inputs"])
        for name, declared in self.action["inputs"].items():
            self.values[f"inputs.{name}"] = inputs.get(name, self.expand(declared["default"]))
        for step in self.action["runs"]["steps"]:
            assert set(step) <= STEP_KEYS
            if self.holds(step.get("if", "")):
                status = self.run_script(step) if "run" in step else self.use_cache(step)
                if not step.get("continue-on-error"):
                    self.result.status = self.result.status or status
        self.result.outputs = {name: self.expand(output["value"]) for name, output in self.action["outputs"].items()}
        return self.result

    def value(self, term):
        if " || " in term:
            return next(filter(None, map(self.value, term.split(" || "))), "")
        if term.startswith("'"):
            return term.strip("'")
        return self.values.get(term, "") if re.fullmatch(r"steps\.[\w-]+\.outputs\.[\w-]+", term) else self.values[term]

    def expand(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: self.value(match[1]), text)

    def holds(self, condition):
        terms = condition.removeprefix("${{ ").removesuffix(" }}").split(" && ") if condition else []
        if "!cancelled()" in terms:
            terms.remove("!cancelled()")
        elif self.result.status != 0:
            return False
        assert len(terms) < 2 or " || " not in condition
        return all(any((self.value(left) == self.value(right)) == {"==": True, "!=": False}[operator]
                       for left, operator, right in map(str.split, term.split(" || "))) for term in terms)

    def use_cache(self, step):
        use = {"actions/cache/restore@v4": self.cache.restore, "actions/cache/save@v4": self.cache.save}[step["uses"]]
        options = {name: self.expand(value) for name, value in step["with"].items()}
        assert options["path"] and 0 < len(options["key"]) <= 512 and "," not in options["key"]
        if self.cache.is_down:
            return 1
        use(self.environment["GITHUB_REF"], options)
        return 0

    def run_script(self, step):
        assert step["shell"] == "sh"
        with tempfile.NamedTemporaryFile("r") as outputs, tempfile.NamedTemporaryFile("r") as summary:
            environment = self.environment | {name: self.expand(value) for name, value in step.get("env", {}).items()}
            environment |= {"GITHUB_OUTPUT": outputs.name, "GITHUB_STEP_SUMMARY": summary.name}
            done = subprocess.run(["sh", "-ec", self.expand(step["run"])],
                                  env=environment, cwd=environment["GITHUB_WORKSPACE"], capture_output=True, text=True,
                                  timeout=600)
            self.result.summary += summary.read()
            for name, value in read_outputs(outputs.read()).items():
                self.values[f"steps.{step['id']}.outputs.{name}"] = value
        self.result.log += done.stdout + done.stderr
        # The runner reads the streams apart, so turning commands off in one does not surely cover the other.
        self.result.commands += [*obeyed_commands(done.stdout), *obeyed_commands(done.stderr)]
        return done.returncode
