"""The comparison tells a difference from a test's own flakiness."""

import unittest

from comparison import PASSED, RERUNS, KnownException, Outcome, by_name, compare

OUTCOMES = {"p": PASSED, "f": Outcome("failed", "too many descriptors"), "s": Outcome("skipped")}


def runs(letters):
    """A suite of one test that ends as each letter says, and then always as the last. With - it is absent."""
    remaining = iter(letters + letters[-1] * RERUNS)
    return lambda _names: {"test": OUTCOMES[letter]} if (letter := next(remaining)) != "-" else {}


def verdict(native, measured, **exceptions):
    result = compare(runs(native), runs(measured), exceptions)
    return [name for name in ("excepted", "flaky", "differing") if getattr(result, name)]


class Verdicts(unittest.TestCase):
    def test_the_same_outcome_is_no_difference(self):
        for letter in OUTCOMES:
            self.assertEqual(verdict(letter, letter), [])

    def test_any_other_outcome_differs(self):
        for native, measured in ("pf", "ps", "p-", "fp", "-p", "sf"):
            self.assertEqual(verdict(native, measured), ["differing"], (native, measured))

    def test_a_failure_that_native_runs_share_is_flakiness(self):
        self.assertEqual(verdict("fp", "p"), ["flaky"])
        self.assertEqual(verdict("pppfp", "fp"), ["flaky"])

    def test_one_failure_that_no_native_run_shares_differs(self):
        self.assertEqual(verdict("p", "fp"), ["differing"])

    def test_native_flakiness_does_not_excuse_a_test_that_never_passes(self):
        self.assertEqual(verdict("pfp", "f"), ["differing"])

    def test_an_exception_covers_only_its_symptom(self):
        self.assertEqual(verdict("p", "f", test=KnownException("descriptors", "two are taken")), ["excepted"])
        self.assertEqual(verdict("p", "f", test=KnownException("timed out", "it is slower")), ["differing"])

    def test_a_repeated_name_hides_nothing(self):
        self.assertEqual(by_name([("a", OUTCOMES["f"]), ("a", PASSED)]), {"a": OUTCOMES["f"], "a #2": PASSED})


if __name__ == "__main__":
    unittest.main()
