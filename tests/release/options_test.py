"""Every command, option, choice and example in the release's help, used rightly and wrongly."""

import released
from project import ADD_WORK
from side_by_side import SideBySide, as_csv, as_json

# How each command is used. The option that is being tried goes in the braces.
USES = {
    "": "whittle {}",
    "run": "whittle run {} -- ./app",
    "report": "whittle report run.whittle {}",
    "annotate": "whittle annotate run.whittle {}",
    "diff": "whittle diff v1.0 v2.0 {}",
    "size": "whittle size app {}",
    "export": "whittle export run.whittle {}",
    "check": "whittle check {}",
    "history": "whittle history {}",
    "bisect": "whittle bisect v1.0 v2.0 {}",
    "time": "whittle time {} 'true 1' 'true 2'",
    "clock": "whittle clock {}",
    "init": "whittle init {}",
    "store": "whittle store {}",
    "store merge": "whittle store merge . {}",
    "store prune": "whittle store prune {}",
}

# What a command needs in order to run, and to end soon, unless the option that is being tried is among the first words.
NEEDS = {
    "export": ("--format", "--format callgrind"),
    "check": ("--against", "--against v2.0"),
    "history": ("--series --tags", "v1.0..v2.0"),
    "time": ("--runs --min-runs --max-runs --max-time", "--runs 3"),
    "clock": ("--duration", "--duration 0.1"),
}

# A value goes by its option, or else by its placeholder.
VALUES = {
    "N": "2", "FILE": "out", "[FILE]": "out", "CMD": "true", "NAME": "parse", "FUNCTION": "parse", "LIMIT": "5%",
    "SECONDS": "0.1", "PERCENT": "99", "SIZE,WAYS,LINE": "16384,4,64", "NAME=VALUE": "A=b", "REV": "v2.0",
    "GLOB": "'v*'", "I/N": "1/2", "POINT": "v1.2", "RANGE": "v1.0..main", "CLOCK": "realtime", "SHELL": "sh",
    "WHERE": "null", "--event": "Sys", "--process": "app", "--series": "releases.toml", "--seed": "7 --hermetic",
    "--html": "out.html", "--parameter-list": "a 1,2", "--parameter-scan": "a 1 2",
    "--parameter-step-size": "2 -P a 1 3",
}

# These lines do not fit their command's usual one.
SPECIAL = {
    ("time", "--min-runs"): "whittle time --max-time 0.1 {} true",
    ("time", "--against"): "whittle time --runs 3 {}",
    ("time", "--benchmark"): "whittle time --runs 3 --against v1.0 {}",
    ("time", "--parameter-list"): "whittle time --runs 3 {} 'true {{a}}'",
    ("time", "--parameter-scan"): "whittle time --runs 3 {} 'true {{a}}'",
    ("time", "--parameter-step-size"): "whittle time --runs 3 {} 'true {{a}}'",
}

# These print something in place of the JSON, or into it.
WITHOUT_JSON = {"--help", "--version", "--json", "--quiet", "--plain", "--format", "--csv", "--svg", "--show-output"}

# The fields that real time decides, or the machine's state.
VARYING = {
    "time": r".*/(results/\d+/(?!command|parameters)|comparisons/\d+/(?!command|baseline)|warnings)",
    "clock": r"/(?!schema|source|clocks$|clocks/\d+$|clocks/\d+/name)",
}

WRONG_VALUES = "", "wrong", "-1", "0"


def line_for(command, option, words):
    name = option.spellings[-1]
    if (command, name) in SPECIAL:
        return SPECIAL[command, name].format(words)
    unless, needed = NEEDS.get(command, ("", ""))
    return USES[command].format(words if name in unless.split() else f"{needed} {words}".strip())


def values_of(option):
    if not option.placeholder:
        return [""]
    return option.choices or [VALUES.get(option.spellings[-1]) or VALUES[option.placeholder]]


class Options(SideBySide):
    def setUp(self):
        super().setUp()
        self.upgrade_after("whittle run -q --calls --hermetic -o run.whittle -- ./app")

    def test_each_option_and_choice_gives_the_same(self):
        for command in released.commands():
            options = list(released.options(command))
            has_json = any("--json" in option.spellings for option in options)
            for option in options:
                name = option.spellings[-1]
                for words in (f"{spelling} {value}" for spelling in option.spellings for value in values_of(option)):
                    if not has_json or name in WITHOUT_JSON - {"--json"}:
                        self.compare(line_for(command, option, words))
                        continue
                    line = line_for(command, option, words if name == "--json" else f"--json {words}")
                    if command == "run":
                        line += " 2>&1 >/dev/null"
                    self.compare(line, as_json, varying=VARYING.get(command))

    def test_wrong_usage_ends_with_the_same_status(self):
        for command in released.commands():
            self.compare(USES[command].format("--no-such-option"), status=125 if command == "run" else 2)
            for option in released.options(command):
                if option.placeholder:
                    self.compare(f"whittle {command} {option.spellings[-1]}", status=None)
                if option.placeholder and "FILE" not in option.placeholder:
                    for value in WRONG_VALUES:
                        self.compare(line_for(command, option, f"{option.spellings[-1]} '{value}'"), status=None)


class Examples(SideBySide):
    def test_each_example_in_the_help_works(self):
        self.prepare("WHITTLE_STORE=shards/1 whittle history v1.0..v1.2; whittle run -q -o before.whittle -- old/app")
        self.prepare("whittle run -q -o after.whittle -- new/app; whittle run -q --calls -o run.whittle -- ./app")
        self.prepare(f"{ADD_WORK}; make; whittle run -q --calls -- ./app; git checkout parse.c; make")
        # Those of `time` and `clock` take minutes, and `init` needs another folder. `run` replaces the last run.
        apart = "", "time", "clock", "init", "run"
        for command in *(name for name in released.commands() if name not in apart), "run":
            has_json = any("--json" in option.spellings for option in released.options(command))
            for example in released.examples(command):
                self.compare(example, as_csv if "--csv" in example else None)
                if has_json and command != "run" and not any(name in example for name in WITHOUT_JSON):
                    self.compare(f"{example} --json # with a call graph", as_json)
