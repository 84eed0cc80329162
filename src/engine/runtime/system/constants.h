#pragma once

// What the runtime's assembly and its C++ must agree on, besides what translate/slots.h has. The C++ that defines each
// structure asserts these offsets.

#include "engine/translate/slots.h"

// Offsets in the NearWords.
#define NEAR_ENTER 0
#define NEAR_RESTORE_AND_ENTER 8
#define NEAR_ACCESS_FIRST_LEVEL 16
#define NEAR_LANDING_TABLES 24
#define NEAR_INDEX_HEADS 28
#define NEAR_INDEX_POOL 32
#define NEAR_FOLLOW_CALL_EVENT 40
#define NEAR_WORDS_BYTES 64

// What SLOT_EXIT may hold in place of a CacheExit's address. Below these come the kinds of a missed landing.
#define EXIT_STACK_SWITCHED 3
#define EXIT_INTERRUPTED 4

// Offsets in a Thread, which starts with the general registers.
#define THREAD_STACK_POINTER 32
#define THREAD_FLAGS 128
#define THREAD_VECTORS 144
#define THREAD_ATTENTION 400

#define TRACE_ENTRY_BYTES 12
#define TRACE_LOOK_AHEAD 4096

// Offsets from the CacheTables. Those of the cells hold where both caches have the usual geometry.
#define TABLES_BIAS 5
#define TABLES_CLOCK 24
#define TABLES_DATA_WAYS 48
#define TABLES_CODE_WAYS 56
#define TABLES_DATA_CELL_COUNT 32768
#define TABLES_CODE_CELL_COUNT 32768
#define TABLES_DATA_CELLS 64
#define TABLES_CODE_CELLS (TABLES_DATA_CELLS + TABLES_DATA_CELL_COUNT * 16)

// The flag by which a program asks the processor to fault on misaligned accesses.
#define ALIGNMENT_CHECK 0x40000

// What a guarded system call returns when a signal came first. The kernel never gives this number to a program.
#define CALL_NOT_STARTED (-513)
