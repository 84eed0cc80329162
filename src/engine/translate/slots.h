#pragma once

// What translated code, the runtime's assembly and its C++ must agree on. Macros, so that the assembler can read it.

// A thread's scratch words, just below its GS base. Its counters start at the base.
#define SLOT_SPILL (-8)
#define SLOT_SPILL_2 (-16)
#define SLOT_SAVED_FLAGS (-24)
#define SLOT_TARGET (-32)
#define SLOT_TRACE_SPILL (-40)
#define SLOT_TRACE_SPILL_2 (-48)
#define SLOT_TRACE_CURSOR (-56)
#define SLOT_RUNNING_TOTAL (-64)
#define SLOT_RUNNING_READS (-72)
#define SLOT_RUNNING_WRITES (-80)
#define SLOT_TABLES (-88)
#define SLOT_TABLES_HOME (-96)
#define SLOT_FS_BASE (-104)
#define SLOT_EXIT (-112)
#define SLOT_THREAD (-120)
#define SLOT_STACK_POINTER (-128)
#define SLOT_RESUME (-136)
#define SLOT_BYTES 136

// The directory: chains of entries, one chain for each 32 bytes of program address.
#define DIRECTORY_SHIFT 5
#define DIRECTORY_CHAINS 0x100000
#define ENTRY_ADDRESS 0
#define ENTRY_NEXT 8
#define ENTRY_CODE 12
#define ENTRY_KIND 22
#define ENTRY_KIND_RETURN 0
#define ENTRY_KIND_JUMP 1
#define ENTRY_KIND_CALL 2

// Each kind of indirect branch has a table of landings, indexed by the target's low 16 bits.
#define LANDING_TABLE_BYTES 0x80000

// The runtime's part of the low 2 GB. Its executable comes first.
#define RUNTIME_BEGIN 0x50000000
#define LANDING_TABLES 0x51000000
#define HOT_CODE 0x51180000
#define COLD_CODE 0x68000000
#define DIRECTORY_HEADS 0x70000000
#define DIRECTORY_POOL 0x70400000
#define NEAR_SLOTS 0x7eff0000
#define NEAR_COUNTERS 0x7eff1000
#define RUNTIME_END 0x7fff0000

// Offsets in a Thread.
#define THREAD_FLAGS 128
#define THREAD_VECTORS 144
#define THREAD_ATTENTION 400

#define TRACE_LOOK_AHEAD 4096

// From the first-level caches' Tables; where both caches have the usual geometry, for the cells.
#define TABLES_CLOCK 24
#define TABLES_DATA_HOLDERS 48
#define TABLES_CODE_HOLDERS 56
#define TABLES_CELLS 16384
#define TABLES_DATA_CELLS 64
#define TABLES_CODE_CELLS (TABLES_DATA_CELLS + TABLES_CELLS * 16)

#define ALIGNMENT_CHECK 0x40000

// What a guarded system call returns when a signal came first. The kernel keeps this number from programs.
#define CALL_NOT_STARTED (-513)
