#include <absl/strings/ascii.h>

#include <cstdlib>

#include "base/error.h"
#include "base/process.h"
#include "symbols/elf/debuginfod_client.h"

namespace whittle {
namespace {

/// Only the program's message tells a file that the servers lack from a failure, so it must be in English.
Environment client_environment() {
  std::vector<std::string> changes{"LC_ALL=C", "DEBUGINFOD_PROGRESS", "DEBUGINFOD_VERBOSE"};
  if (std::getenv("DEBUGINFOD_TIMEOUT") == nullptr) {
    changes.push_back(fmt::format("DEBUGINFOD_TIMEOUT={}", debuginfod_patience.count()));
  }
  if (std::getenv("DEBUGINFOD_RETRY_LIMIT") == nullptr) changes.emplace_back("DEBUGINFOD_RETRY_LIMIT=0");
  return with_variables(current_environment(), changes);
}

}  // namespace

DebuginfodAnswer ask_debuginfod(const std::string& build_id) {
  ProcessResult found;
  try {
    found = run_process({"debuginfod-find", "debuginfo", build_id}, {.environment = client_environment()});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::cannot_execute) throw;
    return {.warning =
                "DEBUGINFOD_URLS is set, but the portable whittle asks servers through debuginfod-find, which it "
                "cannot start; install that (Debian: debuginfod), or unset the variable"};
  }
  absl::StripAsciiWhitespace(&found.output);
  absl::StripAsciiWhitespace(&found.errors);
  if (found.succeeded()) return {.file = ElfFile::open(found.output)};
  if (found.errors.ends_with("Server query failed: No such file or directory")) return {};
  if (found.errors.ends_with("Timer expired")) return DebuginfodAnswer::failure(errno_text(ETIMEDOUT));
  return DebuginfodAnswer::failure(found.errors.empty() ? "debuginfod-find " + found.ending.text() : found.errors);
}

}  // namespace whittle

// libdw's archive would load libdebuginfod for callbacks that whittle does not use. The linker sends that call here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __wrap_dlopen(const char* /*name*/, int /*flags*/) { return nullptr; }
