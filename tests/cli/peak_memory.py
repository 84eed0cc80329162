"""peak_memory.py WHITTLE...: prints the most kilobytes that a process had mapped, then the arena's over time.

This is a process of its own because a child's peak starts at its parent's, and a test runner's may be large.
"""

import contextlib
import os
import resource
import subprocess
import sys
import time


def arena_kilobytes(pid):
    """What the arena holds, mapped or not; 0 before it is made and after it has gone."""
    with contextlib.suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            link = f"/proc/{pid}/fd/{number}"
            if os.readlink(link).startswith("/memfd:whittle "):
                return os.stat(link).st_blocks // 2
    return 0


def main():
    whittle = subprocess.Popen(sys.argv[1:])
    samples = []
    while whittle.poll() is None:
        samples.append(arena_kilobytes(whittle.pid))
        time.sleep(0.005)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, *filter(None, samples))
    return whittle.returncode


if __name__ == "__main__":
    sys.exit(main())
