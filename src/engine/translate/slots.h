#pragma once

// What translated code, the runtime's assembly and its C++ must agree on. These are macros so that the assembler can
// read them too.

// A thread's slots are scratch words just below its GS base. Its counters start at the base.
#define SLOT_SPILL (-8)              // A register that added code has borrowed, usually rcx.
#define SLOT_SPILL_2 (-16)           // A second one, usually rax.
#define SLOT_SAVED_FLAGS (-24)       // As `lahf` and `seto` leave them.
#define SLOT_TARGET (-32)            // Where an indirect branch is going.
#define SLOT_TRACE_SPILL (-40)       // The two registers that writing the trace has borrowed.
#define SLOT_TRACE_SPILL_2 (-48)     //
#define SLOT_TRACE_CURSOR (-56)      // Where the next entry of the trace goes.
#define SLOT_RUNNING_TOTAL (-64)     // The instructions so far, for --calls and the virtual clock.
#define SLOT_RUNNING_READS (-72)     // The reads and writes, for --calls.
#define SLOT_RUNNING_WRITES (-80)    //
#define SLOT_TABLES (-88)            // The address of the simulated caches' tables.
#define SLOT_PROGRAM_R11 (-96)       // The program's r11, while that register holds the tables.
#define SLOT_FS_BASE (-104)          // A copy, from which to work out thread-local addresses.
#define SLOT_EXIT (-112)             // The CacheExit that says why the runtime is being entered.
#define SLOT_THREAD (-120)           // From here on the slots are the runtime's alone.
#define SLOT_STACK_POINTER (-128)    // The program's, while the runtime changes stacks.
#define SLOT_RESUME (-136)           // Where in the cache the runtime is about to go.
#define SLOT_LOCK_OWNER (-144)       // The number by which locks know this thread.
#define SLOT_OWN_DESCRIPTORS (-152)  // The OwnDescriptors of this thread's table of descriptors.
#define SLOT_SHARED_LOCK (-160)      // The last SharedLock that it took and still holds.
#define SLOT_PARTIAL_TOTALS (-224)   // Without --calls, translated code spreads the running total over these.
#define PARTIAL_TOTAL_COUNT 8
#define SLOT_FUEL (-232)       // Under turns: the ticks that are left of the grain. Translated code counts it down.
#define SLOT_CALL_SITE (-240)  // Under --calls: the place of the last instruction that may have entered a function.
#define SLOT_ALLOCATOR_EXIT (-248)   // Under --heap: minus the stack pointer at which an allocator will return, or 0.
#define SLOT_PATIENCE (-256)         // First-tier loops count this down, and ring the alarm when it is negative.
#define SLOT_BRANCH_SITE (-264)      // The end of the indirect branch that is under way, if it wants to be sampled.
#define SLOT_SAMPLES_LEFT (-272)     // Of the burst in which missed indirect branches are sampled.
#define SLOT_CHECKS_LEFT (-280)      // Comparisons of generated code, until the runtime is told of the next.
#define SLOT_CALL_FRAME (-288)       // The innermost CachedFrame.
#define SLOT_CALL_TABLE (-296)       // The address of the table of cached calls, divided by the size of an entry.
#define SLOT_CALL_TABLE_MASK (-304)  // One less than the number of its entries.
#define SLOT_CALL_SPILL (-312)       // A third register, besides the two in the trace's slots.
#define SLOT_REPEATS (-320)          // The count with which the last `rep` instruction started.
#define SLOT_CALL_GUESS (-328)       // Where the guess at the next cached call is.
#define SLOT_CACHED_CALLS (-336)     // The address from which such guesses count.
#define SLOT_BYTES 336

// The code index has one chain of entry points for each 32 bytes of program address.
#define INDEX_SHIFT 5
#define INDEX_CHAINS 0x100000
#define ENTRY_ADDRESS 0
#define ENTRY_NEXT 8
#define ENTRY_CODE 12
#define ENTRY_KIND 22
#define ENTRY_KIND_RETURN 0
#define ENTRY_KIND_JUMP 1
#define ENTRY_KIND_CALL 2

// Each kind of indirect branch has a table of landings, indexed by the target's low 16 bits.
#define LANDING_TABLE_BYTES 0x80000
// After those tables comes room for this many samples: each is a branch's end and its target, in 32 bits each.
#define BRANCH_SAMPLES 2048
