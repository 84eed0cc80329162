"""Four threads or four processes, as the argument says, share out eighty jobs."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

SPARE_STEPS = 0


def job(number: int) -> int:
    for _ in range(SPARE_STEPS):
        pass
    counts: dict[int, int] = {}
    for index in range(8000):
        key = (index + number) * 7919 % 1021
        counts[key] = counts.get(key, 0) + index
    return max(counts.values())


if __name__ == "__main__":
    if sys.argv[1] == "threads":
        with ThreadPoolExecutor(4) as threads:
            print(sum(threads.map(job, range(80))))
    else:
        with multiprocessing.Pool(4) as processes:
            print(sum(processes.map(job, range(80))))
