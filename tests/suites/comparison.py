"""Decides, test by test, whether a suite ends under whittle as it does natively.

A test that ends in two ways is run again on both sides. It is put down to the test's own flakiness only once native
runs have shown every outcome that whittle's did, and it has passed under whittle if it ever passed natively. So a test
that fails under whittle now and then, and natively never, is a difference.
"""

from collections import Counter
from dataclasses import dataclass, field

RERUNS = 5


class NoResults(Exception):
    """A run did not reach its end, or what it left cannot be trusted."""


@dataclass(frozen=True)
class Outcome:
    kind: str  # "passed", "failed", "skipped" or "absent"
    message: str = ""


PASSED = Outcome("passed")
ABSENT = Outcome("absent")


@dataclass(frozen=True)
class KnownException:
    """A test that is known to end otherwise under whittle. docs/reference/limits.md explains each."""

    symptom: str  # Part of its message, so that the test cannot fail for another reason unnoticed.
    reason: str


@dataclass
class History:
    """How one test ended in each run."""

    native: list = field(default_factory=list)
    measured: list = field(default_factory=list)

    def is_flaky_natively(self):
        native, measured = ({outcome.kind for outcome in side} for side in (self.native, self.measured))
        return measured <= native and ("passed" in measured or "passed" not in native)

    def __str__(self):
        native, measured = (", ".join(f"{kind} {times}x" for kind, times in Counter(each.kind for each in side).items())
                            for side in (self.native, self.measured))
        return f"natively {native}; under whittle {measured}"


@dataclass
class Comparison:
    native: dict  # The outcomes of the first native run.
    excepted: dict
    flaky: dict
    differing: dict


def by_name(named_outcomes):
    """The outcomes as a dictionary. A name that repeats is numbered, so that no test hides another."""
    times, outcomes = Counter(), {}
    for name, outcome in named_outcomes:
        times[name] += 1
        outcomes[name if times[name] == 1 else f"{name} #{times[name]}"] = outcome
    return outcomes


def compare(run_natively, run_measured, exceptions):
    """Each function runs at least the tests that it is given, or all for None, and gives their outcomes by name."""
    native, measured = run_natively(None), run_measured(None)
    result = Comparison(native, {}, {}, {})
    for name in native | measured:
        expected, found = native.get(name, ABSENT), measured.get(name, ABSENT)
        if expected.kind == found.kind:
            continue
        if name in exceptions and exceptions[name].symptom in found.message:
            result.excepted[name] = exceptions[name]
        else:
            result.differing[name] = History([expected], [found])

    for _ in range(RERUNS):
        if not result.differing:
            break
        names = list(result.differing)
        native, measured = run_natively(names), run_measured(names)
        for name in names:
            history = result.differing[name]
            history.native.append(native.get(name, ABSENT))
            history.measured.append(measured.get(name, ABSENT))
            if history.is_flaky_natively():
                result.flaky[name] = result.differing.pop(name)
    return result
