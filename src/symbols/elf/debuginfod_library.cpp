#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>

#include <cstdlib>

#include "base/error.h"
#include "symbols/elf/debuginfod_client.h"

namespace whittle {
namespace {

thread_local std::chrono::steady_clock::time_point patience_ends;
thread_local bool has_given_up = false;

/// The library calls this about once a second. It gives no total until a server has begun to answer.
int gives_up_on_silence(debuginfod_client* /*client*/, long /*done*/, long total) {
  has_given_up = total <= 0 && std::chrono::steady_clock::now() > patience_ends;
  return has_given_up ? 1 : 0;
}

}  // namespace

DebuginfodAnswer ask_debuginfod(const std::string& build_id) {
  // It brings curl and thirty other libraries, whose loading would double the time of a short run.
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (library == nullptr) {
    return {.warning =
                "DEBUGINFOD_URLS is set, but libdebuginfod cannot be loaded; install it (Debian: libdebuginfod1)"};
  }
  const auto begin = reinterpret_cast<decltype(&debuginfod_begin)>(dlsym(library, "debuginfod_begin"));
  const auto find = reinterpret_cast<decltype(&debuginfod_find_debuginfo)>(dlsym(library, "debuginfod_find_debuginfo"));
  const auto watch =
      reinterpret_cast<decltype(&debuginfod_set_progressfn)>(dlsym(library, "debuginfod_set_progressfn"));
  const auto end = reinterpret_cast<decltype(&debuginfod_end)>(dlsym(library, "debuginfod_end"));

  const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(begin(), end);
  patience_ends = std::chrono::steady_clock::now() + debuginfod_patience;
  has_given_up = false;
  if (client) watch(client.get(), gives_up_on_silence);
  char* name = nullptr;
  const auto* id = reinterpret_cast<const unsigned char*>(build_id.c_str());
  const int result = client ? find(client.get(), id, 0, &name) : -ENOMEM;  // A length of 0 means hexadecimal text.
  const std::unique_ptr<char, decltype(&std::free)> path(name, std::free);
  if (result >= 0) {
    fcntl(result, F_SETFD, FD_CLOEXEC);
    return {.file = ElfFile::open(path.get(), Descriptor(result))};
  }
  if (result == -ENOENT && !has_given_up) return {};
  return DebuginfodAnswer::failure(errno_text(has_given_up ? ETIMEDOUT : -result));
}

}  // namespace whittle
