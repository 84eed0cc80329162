"""The help and the man page, which are both made from the commands' descriptions."""

import re
import shlex

from scenario import BUILD, ROOT, Scenario, main

OPTION = re.compile(r"(?<![\w-])--[A-Za-z][\w-]*")


class Help(Scenario):
    def helps(self, *command):
        """The help of every command below this one."""
        listing = self.whittle(*command, "--help").stdout.partition("Subcommands:\n")[2].partition("\n\n")[0]
        for name in re.findall(r"^  (\w+)", listing, re.MULTILINE):
            yield [*command, name], self.whittle(*command, name, "--help").stdout
            yield from self.helps(*command, name)

    def test_the_version(self):
        self.assertRegex(self.whittle("--version").stdout,
                         r"^whittle \d+\.\d+\.\d+\ncommit ([0-9a-f]{40,}(-dirty)?|unknown)\ncounting rules \d+\n$")

    def test_a_wrong_first_word_gets_the_next_step(self):
        self.assertIn("did you mean `report`?", self.whittle("reprot", status=2).stderr)
        self.assertIn("whittle run -- ./app 'a b'", self.whittle("./app", "a b", status=2).stderr)
        self.assertEqual(self.whittle("help", "diff").stdout, self.whittle("diff", "--help").stdout)

    def test_the_usage_of_run_has_both_forms(self):
        self.assertRegex(self.whittle("run", "--help").stdout,
                         r"Usage: whittle run \[OPTIONS\] -- PROGRAM.*\n +or: whittle run \[OPTIONS\] \[BENCHMARK")

    def test_run_has_every_released_option_in_its_place_and_words(self):
        released = (ROOT / "tests/samples/run-help-0.1.0.txt").read_text().split()
        words = iter(self.whittle("run", "--help").stdout.split())
        self.assertIsNone(next((word for word in released if word not in words), None))  # `in` consumes the iterator.

    def test_each_command_has_examples_that_use_its_options(self):
        helps = {tuple(command): text for command, text in self.helps()}
        self.assertLessEqual({("run",), ("diff",), ("time",)}, set(helps))
        for command, text in helps.items():
            examples = text.partition("Examples:\n")[2].strip().splitlines()
            self.assertTrue(examples, command)
            for example in examples:
                words = shlex.split(example[example.index("whittle "):].partition(" -- ")[0].partition(" | ")[0])[1:]
                usage = (helps.get(tuple(words[:2])) or helps[words[0],]).partition("Examples:")[0]
                used = {word.partition("=")[0] for word in words if word.startswith("--")}
                self.assertLessEqual(used, set(OPTION.findall(usage)), example)

    def test_the_man_page_is_well_formed_and_has_every_option(self):
        page = self.execute("man", "--warnings=w", "--local-file", BUILD / "whittle.1",
                            env=dict(self.env, MANWIDTH="200", LC_ALL="C.UTF-8"))
        self.assertEqual(page.stderr, "")
        for command, text in self.helps():
            if "Subcommands:" not in text:
                section = re.search(rf"^   whittle {' '.join(command)}\b.*?^ {{0,3}}\S", page.stdout, re.M | re.S)[0]
                self.assertLessEqual(set(OPTION.findall(text)) - {"--help"}, set(OPTION.findall(section)), command)


if __name__ == "__main__":
    main()
