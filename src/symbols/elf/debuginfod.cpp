#include "symbols/elf/debuginfod.h"

#include <cstdlib>
#include <mutex>

#include "symbols/elf/debuginfod_client.h"

namespace whittle {
namespace {

std::mutex servers_mutex;
std::optional<std::string> servers_warning;

}  // namespace

bool is_debuginfod_wanted() {
  const char* urls = std::getenv("DEBUGINFOD_URLS");
  return urls != nullptr && std::string_view(urls).find_first_not_of(' ') != std::string_view::npos;
}

std::optional<ElfFile> fetch_debug_file(const std::string& build_id) {
  if (build_id.empty() || !is_debuginfod_wanted()) return std::nullopt;
  const std::scoped_lock lock(servers_mutex);
  if (servers_warning) return std::nullopt;
  DebuginfodAnswer answer = ask_debuginfod(build_id);
  servers_warning = std::move(answer.warning);
  return std::move(answer.file);
}

std::optional<std::string> debuginfod_warning() {
  const std::scoped_lock lock(servers_mutex);
  return servers_warning;
}

}  // namespace whittle
