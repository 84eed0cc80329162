#pragma once

// What whittle does to its own process.

namespace whittle::cli {

/// Puts a stand-in, which refuses every use, in the place of each closed standard stream. One of our own files would
/// otherwise get that number, and be written to.
void occupy_closed_streams();

/// Has malloc keep what is freed, and take its next 64 MiB in huge pages. Call it once. Page faults are otherwise a
/// quarter of the time between a program's end and its summary.
void reserve_heap();

}  // namespace whittle::cli
