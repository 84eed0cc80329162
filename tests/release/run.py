"""Holds this build to what 0.1.0 promised, by running the two side by side.

    run.py [PART...]

A part is a file PART_test.py of this folder.
"""

import sys
import unittest
from pathlib import Path

import corrections
import side_by_side


def main():
    parts = sorted(file.stem.removesuffix("_test") for file in Path(__file__).parent.glob("*_test.py"))
    chosen = sys.argv[1:] or parts
    if unknown := set(chosen) - set(parts):
        sys.exit(f"No part is called {min(unknown)}; choose from {', '.join(parts)}.")
    tests = unittest.defaultTestLoader.loadTestsFromNames([f"{part}_test" for part in chosen])
    passed = unittest.TextTestRunner(verbosity=2).run(tests).wasSuccessful()
    print(f"{side_by_side.tally['commands']:,} commands ran under both builds, "
          f"and {side_by_side.tally['values']:,} values were compared.")

    for correction in corrections.CORRECTIONS:
        if correction in corrections.seen:
            print(f"Corrected since: {correction.reason}")
        elif set(chosen) == set(parts):
            print(f"NO LONGER DIFFERS, so mend whittle or remove it from corrections.py: {correction.reason}")
            passed = False
    sys.exit(not passed)


if __name__ == "__main__":
    main()
