#pragma once

namespace whittle {

/// Has malloc keep what is freed, and take its next 64 MiB in huge pages. Page faults are otherwise a quarter of the
/// time between a program's end and its summary.
void reserve_heap();

}  // namespace whittle
