"""docs/guide/pagepack.md, typed as a reader would."""

import re
import shlex
from pathlib import Path

from programs import needs_native_engine
from scenario import BUILD, ROOT, Scenario, main


def changes_in(diff):
    """The percentage of each event that a diff's first lines show as changed."""
    return {event: float(percent) for event, percent in re.findall(r"^(\w+) +[-+][\d,]+ +([-+][\d.]+)%", diff, re.M)}


@needs_native_engine
class Tutorial(Scenario):
    def test_its_commands_run_and_its_large_changes_go_the_way_it_says(self):
        self.env["PATH"] = f"{BUILD}:{BUILD / 'pagepack'}:{self.env['PATH']}"
        (self.dir / "build").mkdir()
        has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", (ROOT / "docs/guide/pagepack.md").read_text(), re.M)
        compared = 0
        for command, shown in steps:
            if "avx512" in command and not has_avx512:
                continue
            with self.subTest(command):
                output = self.execute(*shlex.split(command.replace("whittle time", "whittle time --runs 2"))).stdout
                for event, percent in changes_in(shown).items():
                    if abs(percent) > 25:  # The small ones depend on the compiler.
                        self.assertGreater(changes_in(output)[event] / percent, 0.5, output)
                        compared += 1
        self.assertGreater(compared, 3)


if __name__ == "__main__":
    main()
