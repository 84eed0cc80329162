"""Each key of the release's whittle.toml, each file that its `init` writes and its examples keep their meaning.

The store files a result under a hash of all that shapes it. So where the new build finds the release's result without
building, it has taken the same command, variables and options from the file.
"""

import re
import tomllib

import released
from project import ADD_WORK, CONFIG
from side_by_side import NEW, OLD, SideBySide, as_csv, as_json, as_lines
from store_test import stored_files

TOP_KEYS = {
    "build": ['"make -j2 app"'], "build_timeout": ['"1h30m"'], "inputs": ['["input.txt", "script.py"]'],
    "incremental": ["false"], "toolchain": ['"echo compiler 7"'],
}
BENCHMARK_KEYS = {
    "name": ['"a b/c"'], "command": ["\"./app 'two words'\""], "prepare": ['"touch out"'], "cleanup": ['"rm -f out"'],
    "artifacts": ['["app", "libparse.a"]'], "env": ['{ THREADS = "1" }'], "timeout": ['"90s"'],
    "max_increase": ['"1%"', "999", "1000"], "max_size_increase": ['"0%"', "4096"],
    "budgets": ['{ D1mr = "2%", Sys = 0 }', "{ Dw = 0, Bc = 0 }"], "hermetic": ["false"], "seed": ["7"],
    "cpu": ['"x86-64-v2"', '"native"'], "engine": ['"native"', '"cachegrind"'],
    "region": ['"next_token"', '["printing", "parse"]'], "wait_for_start": ["true"], "process": ['"app"'],
    "calls": ["true"], "cache_sim": ["true"], "branch_sim": ["true"], "I1": ['"16384,4,64"'], "D1": ['"16384,4,64"'],
    "LL": ['"1048576,8,64"'], "no_source": ["true"], "repeat": ["2"],
}

# A file by which the release's `init` knows each kind of project.
PROJECTS = {
    "Make": {},
    "CMake": {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.25)\nproject(app C)\ninclude_directories(.)\n"
                                "add_executable(app app.c parse.c)\n"},
    "Cargo": {"Cargo.toml": '[package]\nname = "app"\n'},
    "Go": {"go.mod": "module app\n", "main.go": "package main\n"},
}


def config_with(key, value):
    """The sample project's file, with this key set."""
    others = "".join(line for line in CONFIG.splitlines(keepends=True) if not line.startswith(f"{key} = "))
    return f"{key} = {value}\n{others}" if key in TOP_KEYS else f"{others}{key} = {value}\n"


class Config(SideBySide):
    def assert_the_stored_result_is_found(self, points):
        self.upgrade_after(f"rm -rf .whittle; whittle history {points}")
        self.assertTrue(stored_files(OLD))
        self.compare(f"whittle history {points} --csv", as_csv)
        self.assertEqual(stored_files(NEW), stored_files(OLD))

    def test_the_keys_here_are_those_of_the_manual(self):
        self.assertCountEqual(TOP_KEYS, released.table("project.md", "At the top"))
        self.assertCountEqual(BENCHMARK_KEYS, released.table("project.md", "In a `[[benchmark]]`"))

    def test_each_key_means_the_same(self):
        self.prepare(ADD_WORK)
        for key, values in {**TOP_KEYS, **BENCHMARK_KEYS}.items():
            for value in values:
                with self.subTest(f"{key} = {value}"):
                    self.write("whittle.toml", config_with(key, value))
                    self.assert_the_stored_result_is_found("v2.0..v2.0")
                    self.compare("whittle run --json", as_json)
                    remark = " # with a removed benchmark" if key == "name" else ""
                    self.compare(f"whittle check --against main --json{remark}", as_json, status=None)

    def test_projects_of_other_shapes(self):
        script = '[[benchmark]]\nname = "parse"\ncommand = "cat input.txt"\n'
        for config, change in ((script, ":"), (CONFIG, "git rm --cached whittle.toml; git commit -m Untracked"),
                               (CONFIG, "mv whittle.toml out; echo '[' | tee whittle.toml; git add whittle.toml; "
                                        "git commit -m Broken; mv out whittle.toml"),
                               ('inputs = ["out"]\n' + CONFIG, "mkdir out; echo data >out/file")):
            self.write("whittle.toml", config)
            self.prepare(f"{change}; {ADD_WORK}")
            self.assert_the_stored_result_is_found("HEAD..HEAD")
            self.compare("whittle check --against main --json", as_json, status=None)
        self.prepare("mkdir -p part/below; mv *.c *.h Makefile whittle.toml out part; git add .; git commit -m Move")
        self.compare(f"cd part; {ADD_WORK}; cd below; whittle check --against main --json", as_json, status=1)

    def test_commands_and_time_limits_take_effect(self):
        hooks = 'env = { A = "b" }\nprepare = "echo before $A >>out"\ncleanup = "echo after $A >>out"\n'
        self.write("whittle.toml", config_with("command", '"./app fail"') + hooks)
        self.compare("whittle run", status=125)
        self.compare("cat out", as_lines)
        for config in (config_with("command", '"./app hang"') + 'timeout = "1s"\n',
                       config_with("build", '"sleep 60"').replace("\n", '\nbuild_timeout = "1s"\n', 1)):
            self.write("whittle.toml", config)
            self.assert_the_stored_result_is_found("v2.0..v2.0")
            self.compare("whittle check --against main --json", as_json, status=125)

    def test_mistakes_have_the_same_status(self):
        mistakes = [config_with(key, "1979-05-27") for key in (*TOP_KEYS, *BENCHMARK_KEYS, "unknown")]
        for config in *mistakes, "", "not TOML", CONFIG + CONFIG.partition("\n")[2], config_with("command", '"a | b"'):
            self.write("whittle.toml", config)
            self.compare("whittle check --against main", status=2)
            self.compare("whittle run", status=None)

    def test_what_init_wrote(self):
        self.compare("whittle init", status=2)
        for kind, files in PROJECTS.items():
            for name, content in files.items():
                self.write(name, content)
            self.prepare("rm whittle.toml; git add --all; git commit --allow-empty -m More")
            self.assertIn(kind, self.compare("whittle init").stdout)
            self.upgrade_after("rm whittle.toml; whittle init")
            with self.subTest(kind):
                # Cargo and Go have nothing to build here, but a failure is filed like any other result.
                self.assert_the_stored_result_is_found("HEAD..HEAD")
            self.prepare("rm -f Cargo.toml")

    def test_the_examples(self):
        files = [file.read_text() for file in (released.OLD_TREE / "whittle.toml",
                                               *released.OLD_TREE.glob("examples/*/whittle.toml"))]
        in_the_manual = re.findall(r"```toml\n(.*?)```", released.manual("project.md"), re.S)
        for config in *files, *in_the_manual:
            with self.subTest(tomllib.loads(config)["build"]):
                # Most of them do not build in the sample project, but a failure is filed like any other result.
                self.write("whittle.toml", config)
                self.assert_the_stored_result_is_found("HEAD..HEAD")

    def test_the_series_in_the_manual(self):
        series, = re.findall(r"```toml\n(.*?)```", released.manual("history.md"), re.S)
        self.write("series.toml", series)
        self.prepare("cp app workload; mkdir -p releases/3.40.0/lib; cp app releases/3.40.0/lib/libsqlite3.so.0")
        self.assert_the_stored_result_is_found("--series series.toml")
