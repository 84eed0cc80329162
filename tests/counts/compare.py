"""Counts real programs with this build and with another, and compares every event at every address and call path.

    compare.py REVISION_OR_BUILD_FOLDER
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from against import build_of  # noqa: E402
from harness import BUILD  # noqa: E402

MODES = ((), ("--calls",), ("--cache-sim",), ("--calls", "--cache-sim", "--branch-sim"))
FILES = {
    "words": "".join(f"{number * 7919 % 100003:x} line {number}\n" for number in range(60_000)),
    "query.sql": """create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n limit 20000)
                    insert into t select i, hex(randomblob(8)) from n; create index x on t(b);
                    select count(*), max(b), datetime('now') from t group by a % 7;""",
    "map.cpp": "#include <map>\nint f(std::map<int, int>& m) { return m[1]++; }\n",
    "count.tcl": "foreach w [read [open words]] {incr n([string index $w 0])}; puts [array size n]",
    "count.awk": "{ n[substr($1, 1, 2)]++ } END { for (k in n) total += n[k]; print total }",
}
PROGRAMS = {
    "sqlite3": ["sqlite3", ":memory:", ".read query.sql"],
    "python3": ["/usr/bin/python3", "-I", "-c",
                "import json, os, random, re, time; print(json.dumps(sorted(set(re.findall('[a-f]+', "
                "open('words').read())))), random.random(), time.time(), os.getpid(), os.listdir('/usr'))"],
    "perl": ["perl", "-ne", "$n{$_}++ for split; END { print scalar(keys %n), time }", "words"],
    "tclsh": ["tclsh", "count.tcl"],
    "awk": ["awk", "-f", "count.awk", "words"],
    "gzip": ["gzip", "-c", "words"],
    "xz": ["xz", "-T1", "-c", "words"],
    "sort": ["sort", "--parallel=1", "words"],
    "git": ["git", "diff", "--no-index", "--stat", "words", "query.sql"],
    "g++, with its children": ["g++", "-O1", "-S", "map.cpp", "-o", "/dev/null"],
    "find": ["find", "/usr/include", "-name", "*.h", "-size", "+9k"],
    "objdump": ["objdump", "-d", "/bin/ls"],
}
EXIT_STATUSES = {"git": 1}  # Its two files differ.


def digest_of_paths(profile, event):
    """The paths come in no fixed order, and a compiler's take gigabytes as text."""
    with subprocess.Popen([BUILD / "whittle", "export", "--format", "folded", "--event", event, profile],
                          stdout=subprocess.PIPE) as export:
        digest = sum(map(hash, export.stdout))
    if export.returncode != 0:
        sys.exit(f"The paths of {event} cannot be exported.")
    return digest


def counts(build, command, mode, folder):
    """Everything that was counted, as this build reads it from that one's profile."""
    profile = folder.parent / "profile"
    counting = [build / "whittle", "run", "-q", "--no-source", "--hermetic", *mode, "-o", profile, "--", *command]
    status = subprocess.run(counting, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode
    if status != EXIT_STATUSES.get(command[0], 0):
        sys.exit(f"{command} ended with status {status} under {build}.")

    def read(*words):
        return subprocess.run([BUILD / "whittle", *words, profile], check=True, capture_output=True).stdout

    threads = json.loads(read("report", "--json", "--by", "thread"))
    if not threads["complete"]:
        sys.exit(f"{command} is incomplete: {threads['warnings']}")
    seen = {"totals": threads["totals"], "threads": threads["rows"],
            "addresses": read("export", "--format", "callgrind").partition(b"\nevents:")[2],
            "system calls": json.loads(read("report", "--json", "--by", "syscall"))["rows"]}
    if "--calls" in mode:
        for event in threads["totals"]:
            seen[f"paths of {event}"] = digest_of_paths(profile, event)
    profile.unlink()
    return seen


def main():
    other = build_of(sys.argv[1])
    differing = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "inputs")
        folder.mkdir()
        for name, content in FILES.items():
            (folder / name).write_text(content)
        for name, command in PROGRAMS.items():
            for mode in MODES:
                old, new = (counts(build, command, mode, folder) for build in (other, BUILD))
                unequal = [what for what in old if old[what] != new[what]]
                differing += bool(unequal)
                difference = f"DIFFERS in {', '.join(unequal)}: {old['totals']}, now {new['totals']}"
                verdict = difference if unequal else "equal"
                addresses = new["addresses"].count(b"\n0x")
                print(f"{name} {' '.join(mode)}: {new['totals']['Ir']:,} Ir at {addresses:,} addresses, {verdict}",
                      flush=True)
    if differing:
        sys.exit(f"{differing} runs differ.")


if __name__ == "__main__":
    main()
