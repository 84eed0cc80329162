#include "measure/harnesses/harness_entries.h"

#include <algorithm>

#include "base/error.h"
#include "base/glob.h"
#include "symbols/elf/demangle.h"
#include "symbols/naming/find_function.h"
#include "symbols/naming/object_symbols.h"

namespace whittle {
namespace {

using harnesses::Description;
using harnesses::HookedFunction;

bool is_symbol_of(const HookedFunction& hook, std::string_view symbol) {
  return symbol.find(hook.word) != std::string_view::npos && matches_glob(hook.name, demangled(symbol));
}

/// Only optimisation at link time, or by a profile in Go, can take a function from the harness's library into a
/// benchmark.
void check_nothing_is_inlined(const Path& path, const Description& harness) {
  for (const HookedFunction& hook : harness.hooks) {
    if (!hook.must_be_called) continue;
    const std::string_view name = hook.name.ends_with(')') ? hook.name.substr(0, hook.name.find('(')) : hook.name;
    for (const std::string& host : find_function(path, name).inlined_into) {
      if (host.starts_with(harness.own_code)) continue;
      throw uncountable("{} is inlined into {}, so its timer cannot be followed; {}", name, host,
                        harness.harness == protocol::Harness::go
                            ? "build with -pgo=off"
                            : fmt::format("build {} itself without -flto", harness.title));
    }
  }
}

bool has_debug_units(const Path& path) {
  std::optional<ElfFile> file = ElfFile::open(path);
  return file && !ObjectSymbols(std::move(*file)).units().offsets.empty();
}

}  // namespace

std::map<FileAddress, uint8_t> harness_entries(const Path& path, const Description& harness,
                                               std::set<std::string>& warnings) {
  const auto row_of = [&](std::string_view symbol) {
    return std::ranges::find_if(harness.hooks, [&](const HookedFunction& hook) { return is_symbol_of(hook, symbol); });
  };
  std::map<FileAddress, uint8_t> entries;
  bool is_linked_in = false;
  const auto is_hooked = [&](std::string_view symbol) { return row_of(symbol) != harness.hooks.end(); };
  for (const NamedEntry& entry : entries_named(path, is_hooked)) {
    entries.emplace(entry.address, row_of(entry.name) - harness.hooks.begin());
    is_linked_in |= entry.is_local && row_of(entry.name)->must_be_called && is_mangled(entry.name);
  }
  if (!entries.empty() && !is_packaged(path.native())) check_nothing_is_inlined(path, harness);
  if (is_linked_in && !has_debug_units(path)) {
    warnings.insert(
        fmt::format("if {} was built with -flto, its timer may be missed, and {} has no debug information to tell by; "
                    "build it with -g",
                    harness.title, path.filename().native()));
  }
  return entries;
}

}  // namespace whittle
