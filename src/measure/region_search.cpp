#include "measure/region_search.h"

#include "base/error.h"
#include "base/function_glob.h"
#include "symbols/naming/find_by_glob.h"

namespace whittle {
namespace {

bool has_any(const FoundFunction& found) { return !found.entries.empty() || !found.inlined_into.empty(); }

}  // namespace

FoundFunction RegionSearch::find(const Path& file, const std::string& name, const Path& executable) {
  FoundFunction found = find_function(file, name);
  if (!has_wildcard(name)) return found;
  // The libraries run first, and a glob could match in them before the program's own function had been seen.
  const auto [entry, is_first_file] = meanings_.try_emplace(name, Meaning::unknown);
  Meaning& meaning = entry->second;
  if (is_first_file && has_any(find_function(executable, name))) meaning = Meaning::name;

  if (has_any(found) && meaning == Meaning::glob) {
    throw uncountable(
        "--region {} is the name of a function in {}, but has matched others as a glob; give its namespace or its "
        "mangled name",
        name, file.filename().string());
  }
  if (has_any(found)) meaning = Meaning::name;
  if (meaning == Meaning::name) return found;
  found = find_by_glob(file, name);
  if (has_any(found)) meaning = Meaning::glob;
  return found;
}

}  // namespace whittle
