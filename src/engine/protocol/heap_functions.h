#pragma once

// The functions that `--heap` watches, and where each has its arguments.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "profile/heap_counts.h"

namespace whittle::protocol {

struct HeapFunction {
  /// Arguments count from 1, and 0 is none.
  using Argument = uint8_t;

  std::string_view name;
  std::optional<HeapAction> action = HeapAction::allocate;  ///< None for one that frees.
  Argument size = 0;
  Argument count = 0;         ///< It multiplies the size.
  Argument block = 0;         ///< The one that is freed or resized.
  Argument result = 0;        ///< Points at where the new block's address goes, if that is not returned.
  bool gives_string = false;  ///< The size is that of the string in the new block.
};

constexpr HeapFunction frees(std::string_view name) { return {.name = name, .action = std::nullopt, .block = 1}; }
constexpr HeapFunction takes_size(std::string_view name, HeapAction action) { return {name, action, 3}; }

/// An allocator may also put one of these in front of a name.
inline constexpr auto allocator_prefixes = std::to_array<std::string_view>({"je_", "_rjem_", "mi_", "tc_"});

inline constexpr auto heap_functions = std::to_array<HeapFunction>({
    // The C library.
    {.name = "malloc", .size = 1},
    {.name = "calloc", .size = 2, .count = 1},
    {.name = "realloc", .size = 2, .block = 1},
    {.name = "reallocarray", .size = 3, .count = 2, .block = 1},
    {.name = "aligned_alloc", .size = 2},
    {.name = "memalign", .size = 2},
    {.name = "posix_memalign", .size = 3, .result = 1},
    {.name = "valloc", .size = 1},
    {.name = "pvalloc", .size = 1},
    frees("free"),
    frees("free_sized"),
    frees("free_aligned_sized"),
    takes_size("memcpy", HeapAction::copy),
    takes_size("memmove", HeapAction::copy),
    takes_size("mempcpy", HeapAction::copy),
    takes_size("memset", HeapAction::fill),
    takes_size("memcmp", HeapAction::compare),
    takes_size("__memcmpeq", HeapAction::compare),
    takes_size("read", HeapAction::read),
    takes_size("pread64", HeapAction::read),
    takes_size("write", HeapAction::write),
    takes_size("pwrite64", HeapAction::write),

    // C++. The placement forms allocate nothing, so they are not here.
    {.name = "_Znwm", .size = 1},
    {.name = "_Znam", .size = 1},
    {.name = "_ZnwmRKSt9nothrow_t", .size = 1},
    {.name = "_ZnamRKSt9nothrow_t", .size = 1},
    {.name = "_ZnwmSt11align_val_t", .size = 1},
    {.name = "_ZnamSt11align_val_t", .size = 1},
    {.name = "_ZnwmSt11align_val_tRKSt9nothrow_t", .size = 1},
    {.name = "_ZnamSt11align_val_tRKSt9nothrow_t", .size = 1},
    frees("_ZdlPv"),
    frees("_ZdaPv"),
    frees("_ZdlPvm"),
    frees("_ZdaPvm"),
    frees("_ZdlPvRKSt9nothrow_t"),
    frees("_ZdaPvRKSt9nothrow_t"),
    frees("_ZdlPvSt11align_val_t"),
    frees("_ZdaPvSt11align_val_t"),
    frees("_ZdlPvmSt11align_val_t"),
    frees("_ZdaPvmSt11align_val_t"),

    // Rust. Newer compilers mangle these names.
    {.name = "__rust_alloc", .size = 1},
    {.name = "__rust_alloc_zeroed", .size = 1},
    {.name = "__rust_realloc", .size = 4, .block = 1},
    frees("__rust_dealloc"),

    // jemalloc.
    {.name = "mallocx", .size = 1},
    {.name = "rallocx", .size = 2, .block = 1},
    frees("dallocx"),
    frees("sdallocx"),

    // mimalloc.
    {.name = "mi_zalloc", .size = 1},
    {.name = "mi_malloc_small", .size = 1},
    {.name = "mi_zalloc_small", .size = 1},
    {.name = "mi_malloc_aligned", .size = 1},
    {.name = "mi_zalloc_aligned", .size = 1},
    {.name = "mi_new", .size = 1},
    {.name = "mi_new_aligned", .size = 1},
    {.name = "mi_new_nothrow", .size = 1},
    {.name = "mi_new_n", .size = 2, .count = 1},
    {.name = "mi_mallocn", .size = 2, .count = 1},
    {.name = "mi_calloc_aligned", .size = 2, .count = 1},
    {.name = "mi_realloc_aligned", .size = 2, .block = 1},
    {.name = "mi_rezalloc", .size = 2, .block = 1},
    {.name = "mi_reallocn", .size = 3, .count = 2, .block = 1},
    {.name = "mi_recalloc", .size = 3, .count = 2, .block = 1},
    {.name = "mi_heap_malloc", .size = 2},
    {.name = "mi_heap_zalloc", .size = 2},
    {.name = "mi_heap_malloc_aligned", .size = 2},
    {.name = "mi_heap_calloc", .size = 3, .count = 2},
    {.name = "mi_heap_realloc", .size = 3, .block = 2},
    {.name = "mi_strdup", .gives_string = true},
    {.name = "mi_strndup", .gives_string = true},
    frees("mi_free_size"),
    frees("mi_free_aligned"),
    frees("mi_free_size_aligned"),
});

}  // namespace whittle::protocol
