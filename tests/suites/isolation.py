"""Runs a command as an ordinary user, in a network namespace that has only loopback.

The suites try to set the clock and the host's name, and to reach other hosts. With a fault in the engine they could try
anything.
"""

import json
import os
import pwd
import re
import signal
import subprocess
import sys

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def user():
    """The IDs of the user and group that commands run as."""
    if os.geteuid() != 0:
        return os.geteuid(), os.getegid()
    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def isolated(*command):
    if os.geteuid() == 0:
        user_id, group_id = user()
        namespaces, identity = [], [f"--reuid={user_id}", f"--regid={group_id}", "--clear-groups"]
    else:
        # The user namespace lends the capability that brings loopback up, and setpriv gives it back.
        namespaces, identity = ["--map-current-user", "--keep-caps"], []
    return ["unshare", "--net", *namespaces, "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
            "setpriv", *identity, "--inh-caps=-all", "--ambient-caps=-all",
            "env", "--default-signal", *map(str, command)]  # A shell's background job starts with SIGINT ignored.


def require():
    """Ends the program unless a command really is isolated."""
    def ask(*command):
        done = subprocess.run(isolated(*command), env={"PATH": PATH}, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"The suites run only in a network namespace, and none could be made: {done.stderr.strip()}\n"
                     "Allow unprivileged user namespaces, or start as root, which drops to nobody.")
        return done.stdout

    status = dict(re.findall(r"^(\w+):\t(.*)", ask("cat", "/proc/self/status"), re.MULTILINE))
    if "0" in status["Uid"].split() or int(status["CapPrm"], 16):
        sys.exit("The suites run only as an ordinary user, and the privileges could not be dropped.")
    # Where tunnel modules are loaded, each new namespace has their devices too, but down.
    links = [link["ifname"] for link in json.loads(ask("ip", "-json", "link")) if "UP" in link["flags"]]
    if links != ["lo"]:
        sys.exit(f"The suites run only with loopback alone, and the namespace has: {' '.join(links)}")


def run(command, folder, log, seconds):
    """Runs the command in a folder that `user` owns, and gives its status, or None if it had to be stopped."""
    environment = {"PATH": PATH, "LANG": "C.UTF-8", "HOME": folder, "TMPDIR": folder}
    with open(log, "wb") as output:
        process = subprocess.Popen(isolated(*command), cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output, start_new_session=True)
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        process.wait()
