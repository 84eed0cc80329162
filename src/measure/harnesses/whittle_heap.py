"""Gives every benchmark of whittle_pytest.py the same heap to start from.

What an allocation costs depends on the holes that earlier code has left, and what a collection costs depends on every
object alive. So one test could move another's count, as could the length of a path. Until a benchmark ends, the older
objects are hidden from the collector, and the holes are filled with plugs.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
from array import array
from functools import partial
from itertools import repeat
from typing import Any, Callable

# Python's own allocator keeps objects of up to 512 bytes in pools, each for one size, and the pools in arenas.
POOL_BITS = 14 if sys.version_info >= (3, 10) else 12
POOL_HEADER_BYTES = 48
POOLS_IN_ARENA = 64
MOST_PLUGS = 1_000_000  # In case the allocator is another.
SIZES = range(16, 513, 16)
MAKERS: list[Callable[[], Any]] = [object, complex, *(partial(bytes, size - sys.getsizeof(b"")) for size in SIZES[2:])]
CAPACITIES = [((1 << POOL_BITS) - POOL_HEADER_BYTES) // size for size in SIZES]
LARGEST = len(SIZES) - 1


class PoolPlugs:
    """Nothing that is alive while they are made may die afterwards, or it would leave a hole. So there is no `for`,
    which makes an iterator, and numbers over 256, which are objects, are kept in an array."""

    def __init__(self) -> None:
        self.plugs: list[Any] = [None] * 100  # Too long for a pool.
        self.numbers = array("q", (0, 0))

    def fill_pool(self, kind: int) -> None:
        """Goes on until one pool has taken nothing but plugs, which it does only when no older one has room."""
        plugs, make, numbers = self.plugs, MAKERS[kind], self.numbers
        numbers[0] = numbers[1] = 0  # The last plug's pool, and how many have gone there in a row.
        while numbers[1] < CAPACITIES[kind] and len(plugs) < MOST_PLUGS:
            plugs.append(make())
            numbers[1] = numbers[1] + 1 if id(plugs[-1]) >> POOL_BITS == numbers[0] else 1
            numbers[0] = id(plugs[-1]) >> POOL_BITS

    def fill_arena(self) -> None:
        """Likewise, a whole arena's pools are taken in order only when no older one has any that are free."""
        neighbours = 0
        while len(self.plugs) < MOST_PLUGS:
            self.fill_pool(LARGEST)
            if self.numbers[0] == (id(self.plugs[-1 - CAPACITIES[LARGEST]]) >> POOL_BITS) + 1:
                neighbours += 1
            elif neighbours >= POOLS_IN_ARENA - 2:
                return  # That was a whole arena, but one that the driver had not aligned.
            else:
                neighbours = 0
            if neighbours >= POOLS_IN_ARENA - 1 and (self.numbers[0] + 1) % POOLS_IN_ARENA == 0:
                return

    def fill(self) -> None:
        kind = 0
        while kind <= LARGEST:
            self.fill_pool(kind)
            kind += 1
        # The numbers that come and go here would take free pools too, and give them back in another order.
        self.plugs.append(MAKERS[1]())
        self.plugs.append(MAKERS[2]())
        self.fill_arena()
        self.fill_pool(1)
        self.fill_pool(2)
        # A pool that falls empty is given back, at a cost that a real program seldom pays. So each size begins one.
        while kind > 0:
            kind -= 1
            self.plugs.append(MAKERS[kind]())


def enlarge_table_of_arenas() -> None:
    """Python doubles that table when it is full, which would leave a hole in the middle of some benchmark."""
    list(map(bytes, repeat(400, 65 * POOLS_IN_ARENA * (1 << POOL_BITS) // 400)))


class MallocInfo(ctypes.Structure):
    _fields_ = [("others", ctypes.c_uint * 8), ("free_bytes", ctypes.c_uint), ("top_bytes", ctypes.c_uint)]


class MallocPlugs:
    """For glibc's heap, which has the larger objects. Each plug holds the address of the one before."""

    TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
    CACHED_BYTES = 1 << 19  # More than a thread's cache holds, which `mallinfo` does not call free.
    PAGE_BYTES = 4096

    def __init__(self) -> None:
        self.libc = libc = ctypes.CDLL(None)
        self.last = ctypes.c_void_p()
        libc.malloc.restype = libc.sbrk.restype = ctypes.c_void_p
        libc.free.argtypes = [ctypes.c_void_p]
        libc.sbrk.argtypes = [ctypes.c_ssize_t]
        libc.mallinfo.restype = MallocInfo
        # glibc raises these as it sees large blocks freed, up to these values.
        libc.mallopt(self.MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(self.TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)

    def add(self, size: int) -> int:
        address: int = self.libc.malloc(size)
        ctypes.c_void_p.from_address(address).value = self.last.value
        self.last.value = address
        return address

    def fill(self) -> None:
        self.libc.malloc_trim(0)
        info = self.libc.mallinfo()
        top, room = self.libc.sbrk(0) - info.top_bytes, info.free_bytes + self.CACHED_BYTES
        for size in (1 << 20, 1 << 16, 1 << 12, *range(1032, 8, -16)):
            while room > 0 and self.add(size) < top:
                room -= size
        # The next block starts a page, and has always the same room after it. A block has 8 bytes before it.
        self.add(-(self.add(24) + 32) % self.PAGE_BYTES + self.PAGE_BYTES - 8)
        self.libc.malloc_trim(0)

    def release(self) -> None:
        while address := self.last.value:
            self.last.value = ctypes.c_void_p.from_address(address).value
            self.libc.free(address)


class SettledHeap:
    def __init__(self) -> None:
        self.pools = PoolPlugs()
        self.malloc = MallocPlugs() if hasattr(ctypes.CDLL(None), "mallinfo") else None
        self.was_frozen = gc.get_freeze_count() > 0
        self.has_pools = os.environ.get("PYTHONMALLOC", "pymalloc") == "pymalloc" and not sys.flags.dev_mode

    def settle(self) -> None:
        # The cache of attributes keeps names alive, and each that it dropped later would leave a hole.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        gc.freeze()
        gc.collect()  # Now it finds that nothing is long-lived.
        if self.has_pools:
            self.pools.fill()
        if self.malloc:
            self.malloc.fill()

    def release(self) -> None:
        self.pools.plugs.clear()
        if self.malloc:
            self.malloc.release()
        if not self.was_frozen:
            gc.unfreeze()
