"""The GitHub Action, run through its action.yml against a mock of GitHub on loopback."""

import copy
import os
import shutil
import unittest
from pathlib import Path

import github_mock
import yaml
from action_scenario import ActionScenario
from diverged import MAKEFILE, app
from github_mock import FORK_TOKEN, JOB_TOKEN, OTHER_BOT, PERSON, PERSONAL_TOKEN, WORKFLOW_BOT
from repositories import CONFIG
from scenario import ROOT, main


class Bases(ActionScenario):
    def test_merge_ref(self):
        run = self.pull_request(1)
        self.assert_base(run, self.tip)
        self.assertEqual(run.outputs["status"], "1")
        self.assertEqual(Path(run.outputs["report"]).read_text(), run.summary)
        self.assertEqual(self.git("status", "--porcelain", cwd=self.workspace), "")

    def test_head_checkout(self):
        self.check_out(self.head)
        self.assert_base(self.pull_request_job(1), self.fork)

    def test_head_that_has_merged_its_target(self):
        self.git("merge", "--message", "Catch up", "main")
        self.check_out(self.git("rev-parse", "topic"))
        self.assert_base(self.pull_request_job(1), self.tip)

    def test_merge_queue_compares_with_the_entry_ahead(self):
        self.git("switch", "--detach", "main")
        ahead = self.commit("The entry ahead", {"work.c": "void work(void) {}\n"})
        ref = "refs/heads/gh-readonly-queue/main/pr-7"
        self.git("update-ref", ref, self.merge(ahead))
        self.check_out(self.git("rev-parse", ref))
        self.assert_base(self.job("merge_group", ref, {"merge_group": {"base_sha": ahead}}, 1), ahead)
        self.assertEqual(self.github.api_requests, [])

    def test_push_to_another_branch_is_held_to_the_default_one(self):
        self.assert_base(self.push("topic", 1), self.fork)

    def test_a_trailer_counts_however_deep_it_lies(self):
        self.commit("Explain\n\nWhittle-Accept: hash", {})
        for _ in range(3):
            self.commit("Go on", {})
        self.pull_request(0)

    def test_named_base(self):
        self.git("tag", "v1", self.fork)
        for base, commit, status in ("v1", self.fork, 0), ("origin/main", self.tip, 1), ("HEAD~2", self.fork, 0):
            with self.subTest(base):
                self.assert_base(self.pull_request(status, base=base), commit)

    def test_credentials_that_the_checkout_kept_are_not_doubled(self):
        self.check_out_merge()
        self.git("config", f"http.{self.github.url}/.extraheader",
                 f"Authorization: {github_mock.git_authorization(PERSONAL_TOKEN)}", cwd=self.workspace)
        self.pull_request_job(1)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a folder away")
    def test_workspace_of_another_user_as_in_a_container(self):
        self.check_out_merge()
        os.chown(self.workspace, 1001, 1001)
        self.pull_request_job(1)


class Failures(ActionScenario):
    def test_mistakes_in_the_inputs(self):
        for inputs, reason in (({"base": "absent"}, "absent"), ({"base": "main~9"}, "not a revision"),
                               ({"comment": "yes"}, "true or false"), ({"whittle": "bin/absent"}, "no program"),
                               ({"working_directory": "absent"}, "no folder"), ({"arguments": "'"}, "cannot be split"),
                               ({"arguments": "--absent"}, "--absent")):
            with self.subTest(inputs):
                run = self.pull_request(2, **inputs)
                self.assertIn(reason, run.summary)
                self.assertEqual(run.commands, ["error"])

    def test_a_checkout_without_the_change_does_not_pass(self):
        self.check_out(self.tip)
        self.assertIn("lacks the pull request's last commit", self.pull_request_job(2).summary)

    def test_a_checkout_without_git(self):
        self.check_out_merge()
        shutil.rmtree(self.workspace / ".git")
        self.assertIn("install git", self.pull_request_job(2).summary)

    def test_pull_request_target_builds_nothing(self):
        self.commit("Shadow a module", {"ssl.py": 'import os\nopen(os.environ["BUILD_LOG"], "a").write("ran")\n'})
        self.assertIn("unsafe", self.pull_request(2, event_name="pull_request_target").summary)
        self.assertEqual(self.builds(), 0)

    def test_a_broken_build_and_a_broken_project_replace_the_last_verdict(self):
        self.pull_request(0, arguments="--max-increase '90%'")
        for files, status, reason in ({"app.c": "#error unfinished\n"}, 125, "unfinished"), \
                                     ({"whittle.toml": "biuld = 1\n"}, 2, "biuld"):
            self.commit("Break", files)
            self.assertEqual(self.pull_request(status).outputs["status"], str(status))
            [comment] = self.github.comments
            self.assertIn(reason, comment["body"])


class Commenting(ActionScenario):
    def test_updates_only_its_own(self):
        failed = self.pull_request(1)
        own = self.github.comments.pop()
        self.assertIn(failed.summary, own["body"])
        for user, body in ((PERSON, own["body"]), (OTHER_BOT, own["body"]), (None, own["body"]),
                           (WORKFLOW_BOT, f"Another workflow quotes:\n{own['body']}"), *[(PERSON, "Nice")] * 230):
            self.github.add_comment(user, body)
        own = self.github.add_comment(WORKFLOW_BOT, own["body"])
        self.github.add_comment(WORKFLOW_BOT, "Another workflow's last word")
        expected = copy.deepcopy(self.github.comments)

        self.commit("Mend", {"app.c": app(100_000)})
        passed = self.pull_request(0)
        expected[-2]["body"] = own["body"].partition("\n")[0] + "\n" + passed.summary
        self.assertEqual(self.github.comments, expected)

    def test_one_comment_for_each_folder_and_key(self):
        self.git("switch", "main")
        self.commit("Add a part", {"part/whittle.toml": CONFIG.replace('"make"', '"cc -o app part.c"'),
                                   "part/part.c": "int main(void) {}\n"})
        self.pull_request(1)
        self.pull_request(1, key="clang")
        self.pull_request(0, working_directory="part")
        self.pull_request(0, working_directory="./part/")
        _, keyed, part = (comment["body"] for comment in self.github.comments)
        self.assertIn("<code>clang</code>", keyed)
        self.assertIn("<code>part</code>", part)
        self.assertEqual(self.cache.entries[-1][2], str(self.workspace / "part/.whittle/store"))

    def test_a_personal_token_finds_its_comment_too(self):
        for _ in range(2):
            self.pull_request(1, token=PERSONAL_TOKEN)
        self.assertEqual([comment["user"] for comment in self.github.comments], [PERSON])

    def test_no_comment_is_wanted_or_possible(self):
        self.pull_request(1, comment="false")
        self.pull_request(1, token="")
        self.assertEqual(self.github.api_requests, [])

    def test_a_fork_gets_its_verdict(self):
        self.token = FORK_TOKEN
        self.assert_base(self.pull_request(1), self.tip)
        self.commit("Mend", {"app.c": app(100_000)})
        self.assertEqual(self.pull_request(0).commands, ["notice"])
        self.assertEqual(self.github.comments, [])

    def test_a_failing_api_changes_no_verdict(self):
        self.pull_request(1)
        before = copy.deepcopy(self.github.comments)
        for method, answer in (("GET", b"HTTP/1.0 502 -\r\n\r\n"), ("GET", b"HTTP/1.0 200 -\r\n\r\n<html>"),
                               ("POST", b'HTTP/1.0 200 -\r\n\r\n{"data": null}'), ("PATCH", b"")):
            with self.subTest(method=method, answer=answer):
                self.github.faults = {method: answer}
                self.assertEqual(self.pull_request_job(0, arguments="--max-increase 90%").commands, ["warning"])
        self.pull_request_job(1)
        self.assertEqual(self.github.comments, before)


class Caching(ActionScenario):
    def test_main_measures_the_base_for_pull_requests(self):
        self.assertIn("for later pull requests", self.push("main", 0).summary)
        self.assertEqual(self.github.api_requests, [])
        from_main = self.stored_results()
        self.pull_request(1)
        self.assertLessEqual(from_main, self.stored_results())

    def test_an_older_run_of_the_pull_request_does_not_hide_main(self):
        self.check_out_merge(onto=self.fork)
        self.pull_request_job(1)
        self.push("main", 0)
        from_main = self.stored_results()
        self.pull_request(1)
        self.assertLessEqual(from_main, self.stored_results())

    def test_the_store_is_saved_after_a_failure(self):
        self.pull_request(1)
        first = self.stored_results()
        self.commit("Try again", {"app.c": app(130_000)})
        self.pull_request(1)
        self.assertLessEqual(first, self.stored_results())

    def test_a_failing_cache_changes_no_verdict(self):
        self.cache.is_down = True
        self.push("main", 0)


class TextIsNotCode(ActionScenario):
    def test_no_script_holds_an_expression(self):
        for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]:
            self.assertNotIn("${{", step.get("run", ""))

    def test_names_and_titles(self):
        self.env["WITNESS"] = str(self.outside / "witness")
        name = "a\"';$(touch${IFS}$WITNESS)`touch${IFS}$WITNESS`"
        self.git("branch", name, "main")
        self.check_out(self.head)
        run = self.pull_request_job(1, target=name, title=f"{name}\n::error::title", key=f"{name} -->,\n<b>")
        self.assertEqual(run.commands, [])
        self.assertNotIn("<b>", run.summary)
        for inputs in {"base": f"{name}\n::warning::base"}, {"base": "--upload-pack=touch${IFS}$WITNESS"}, \
                      {"arguments": "--benchmark $(touch${IFS}$WITNESS)"}:
            self.assertEqual(self.pull_request_job(2, **inputs).commands, ["error"])
        self.assertFalse(os.path.exists(self.env["WITNESS"]))

    def test_what_whittle_prints(self):
        self.commit("Print commands", {"app.c": app(140_000).replace("i++);", "i++);  // ##[error]source")})
        run = self.pull_request(1)
        self.assertIn("##[error]source", run.log)
        self.assertEqual(run.commands, [])
        self.commit("Fail loudly", {"Makefile": "app:\n\t@echo '::add-mask::build ##[error]build'; false\n"})
        run = self.pull_request(125)
        self.assertIn("::add-mask::build", run.log)
        self.assertEqual(run.commands, [])

    def test_the_build_sees_no_token(self):
        self.commit("Keep the environment", {"Makefile": MAKEFILE + '\t@env >"$$BUILD_LOG.env"\n'})
        self.pull_request(1, token=PERSONAL_TOKEN)
        seen = (self.outside / "builds.env").read_text() + (self.workspace / ".git/config").read_text()
        for secret in JOB_TOKEN, PERSONAL_TOKEN, github_mock.git_authorization(JOB_TOKEN):
            self.assertNotIn(secret, seen)


if __name__ == "__main__":
    main()
