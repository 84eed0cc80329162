"""Jobs that use the GitHub Action, run through its action.yml against a mock of GitHub on loopback."""

import json
import os
import shutil

import github_mock
from diverged import DivergedScenario
from github_mock import JOB_TOKEN, PULL_REQUEST, REPOSITORY
from github_runner import Cache, Runner
from scenario import ROOT, WHITTLE

MERGE_REF = f"refs/pull/{PULL_REQUEST}/merge"


class ActionScenario(DivergedScenario):
    """`self.dir` is the repository on GitHub. Each job gets a new shallow clone of it in `self.workspace`."""

    def setUp(self):
        super().setUp()
        # The tests may themselves run on GitHub or behind a proxy, and must reach neither.
        self.env = {name: value for name, value in self.env.items()
                    if not name.startswith(("GITHUB_", "RUNNER_", "ACTIONS_")) and not name.lower().endswith("_proxy")}
        self.github = github_mock.GitHub(self.dir, dict(self.env))
        self.addCleanup(self.github.close)
        self.workspace = self.outside / "work space"
        self.cache = Cache(self.outside / "actions-cache")
        self.action = ROOT
        self.action_repository = self.action_ref = ""
        # `make test-old-tools` names a folder with the oldest Python and git that the action supports.
        self.path = ":".join(filter(None, [os.environ.get("OLD_TOOLS"), self.env["PATH"]]))
        self.job_variables = {"WHITTLE_NO_APT": "1"}
        self.token = JOB_TOKEN
        self.jobs = 0

    def check_out(self, commit):
        """Does as actions/checkout with `persist-credentials: false`, on a runner that has kept nothing."""
        for folder in self.workspace, self.outside / "temp", self.outside / "cache/whittle/trees":
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for command in (["init"], ["remote", "add", "origin", f"{self.github.url}/{REPOSITORY}"],
                        ["fetch", "--depth=1", self.dir.as_uri(), commit], ["checkout", "--detach", commit]):
            self.git(*command, cwd=self.workspace)

    def job(self, event_name, ref, event, status, **inputs):
        self.jobs += 1
        event_file = self.outside / "event.json"
        event_file.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        environment = self.env | {
            "GITHUB_API_URL": f"{self.github.url}/api/v3", "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": str(event_file), "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.outside / "temp"), "HOME": str(self.outside), "PATH": self.path,
            **self.job_variables}
        github = {"token": self.token, "run_id": str(self.jobs), "run_attempt": "1",
                  "action_repository": self.action_repository, "action_ref": self.action_ref}
        inputs = {"whittle": str(WHITTLE)} | {name.replace("_", "-"): value for name, value in inputs.items()}
        run = Runner(self.action, environment, github, self.cache).run(inputs)
        self.assertEqual(run.status, status, run.log)
        self.assertNotIn("Traceback", run.log)
        self.assertIn("whittle", run.summary)
        return run

    def check_out_merge(self, onto="main"):
        self.git("update-ref", MERGE_REF, self.merge(onto))
        self.check_out(self.git("rev-parse", MERGE_REF))
        self.git("switch", "topic")

    def pull_request_job(self, status, target="main", event_name="pull_request", title="A change", **inputs):
        # The event's own idea of the base is out of date, as GitHub's can be.
        event = {"number": PULL_REQUEST, "title": title, "base": {"ref": target, "sha": self.fork},
                 "head": {"ref": title, "sha": self.git("rev-parse", "topic")}}
        return self.job(event_name, MERGE_REF, {"pull_request": event}, status, **inputs)

    def pull_request(self, status, **options):
        self.check_out_merge()
        return self.pull_request_job(status, **options)

    def push(self, branch, status, **inputs):
        self.check_out(self.git("rev-parse", branch))
        return self.job("push", f"refs/heads/{branch}", {}, status, **inputs)

    def stored_results(self):
        """When each result of the tip was written. The cache keeps times, so a new one means a new measurement."""
        found = {file: file.stat().st_mtime_ns for file in self.workspace.glob(f".whittle/store/**/{self.tip}.json")}
        self.assertTrue(found)
        return found.items()

    def assert_base(self, run, commit):
        self.assertIn(commit[:7], run.summary)
