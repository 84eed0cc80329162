"""Threads, subprocesses, a pool of forked workers, an event loop and a signal."""

import asyncio
import hashlib
import multiprocessing
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor


def digest(number):
    return hashlib.sha256(bytes(number * 100_000)).hexdigest()[:8]


def shout(word):
    return subprocess.run(["tr", "a-z", "A-Z"], input=word, capture_output=True, text=True).stdout


async def kill_a_sleeper():
    sleeper = await asyncio.create_subprocess_exec("sleep", "100")
    await asyncio.sleep(0.05)
    sleeper.terminate()
    return await sleeper.wait()


with multiprocessing.Pool(2) as pool:
    print(pool.map(digest, range(4)))
with ThreadPoolExecutor(4) as threads:
    print(list(threads.map(digest, range(8))), list(threads.map(shout, ["one", "two", "three"])))
print(asyncio.run(kill_a_sleeper()))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
signal.setitimer(signal.ITIMER_REAL, 0.01)
print(signal.sigwait([signal.SIGALRM]))
