#pragma once

// What the runtime's assembly and its C++ must agree on, besides what translate/slots.h has. The C++ that defines each
// structure asserts these offsets.

#include "engine/translate/slots.h"

// The runtime's part of the low 2 GB. Its executable comes first.
#define RUNTIME_BEGIN 0x50000000
#define LANDING_TABLES 0x51000000
#define HOT_CODE 0x51180000
#define COLD_CODE 0x68000000
#define INDEX_HEADS 0x70000000
#define INDEX_POOL 0x70400000
#define NEAR_SLOTS 0x7eff0000
#define NEAR_COUNTERS 0x7eff1000
#define RUNTIME_END 0x7fff0000

// Offsets in a Thread, which starts with the general registers.
#define THREAD_STACK_POINTER 32
#define THREAD_FLAGS 128
#define THREAD_VECTORS 144
#define THREAD_ATTENTION 400

#define CACHE_EXIT_BYTES 16
#define TRACE_ENTRY_BYTES 12
#define TRACE_LOOK_AHEAD 4096

// Offsets from the CacheTables. Those of the cells hold where both caches have the usual geometry.
#define TABLES_CLOCK 24
#define TABLES_DATA_WAYS 48
#define TABLES_CODE_WAYS 56
#define TABLES_CELLS 16384
#define TABLES_DATA_CELLS 64
#define TABLES_CODE_CELLS (TABLES_DATA_CELLS + TABLES_CELLS * 16)

// The flag by which a program asks the processor to fault on misaligned accesses.
#define ALIGNMENT_CHECK 0x40000

// What a guarded system call returns when a signal came first. The kernel never gives this number to a program.
#define CALL_NOT_STARTED (-513)
