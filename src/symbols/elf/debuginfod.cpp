#include "symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>

#include <chrono>
#include <cstdlib>
#include <mutex>

#include "base/error.h"

namespace whittle {
namespace {

/// Some systems name a server by default, and the library by itself would wait minutes for one that is out of reach.
constexpr std::chrono::seconds patience{5};
thread_local std::chrono::steady_clock::time_point patience_ends;
thread_local bool has_given_up = false;

/// The library calls this about once a second. It gives no total until a server has begun to answer.
int gives_up_on_silence(debuginfod_client* /*client*/, long /*done*/, long total) {
  has_given_up = total <= 0 && std::chrono::steady_clock::now() > patience_ends;
  return has_given_up ? 1 : 0;
}

/// libdebuginfod brings curl and thirty other libraries, whose loading would double the time of a short run. So it is
/// loaded on first use.
class Servers {
 public:
  static Servers& instance() {
    static Servers servers;
    return servers;
  }

  std::optional<ElfFile> fetch(const std::string& build_id) {
    const std::scoped_lock lock(mutex_);
    if (warning_ || !load()) return std::nullopt;
    const std::unique_ptr<debuginfod_client, decltype(end_)> client(begin_(), end_);
    patience_ends = std::chrono::steady_clock::now() + patience;
    has_given_up = false;
    if (client) watch_(client.get(), gives_up_on_silence);
    char* name = nullptr;
    const auto* id = reinterpret_cast<const unsigned char*>(build_id.c_str());
    const int result = client ? find_(client.get(), id, 0, &name) : -ENOMEM;  // A length of 0 means hexadecimal text.
    const std::unique_ptr<char, decltype(&std::free)> path(name, std::free);
    if (result >= 0) {
      fcntl(result, F_SETFD, FD_CLOEXEC);
      return ElfFile::open(path.get(), Descriptor(result));
    }
    if (result != -ENOENT || has_given_up) {
      warning_ = fmt::format("debuginfod failed ({}), so some names and lines may be missing; check DEBUGINFOD_URLS",
                             errno_text(has_given_up ? ETIMEDOUT : -result));
    }
    return std::nullopt;
  }

  std::optional<std::string> warning() {
    const std::scoped_lock lock(mutex_);
    return warning_;
  }

 private:
  bool load() {
    if (find_ != nullptr) return true;
    void* library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (library == nullptr) {
      warning_ = "DEBUGINFOD_URLS is set, but libdebuginfod cannot be loaded; install it (Debian: libdebuginfod1)";
      return false;
    }
    begin_ = reinterpret_cast<decltype(begin_)>(dlsym(library, "debuginfod_begin"));
    find_ = reinterpret_cast<decltype(find_)>(dlsym(library, "debuginfod_find_debuginfo"));
    watch_ = reinterpret_cast<decltype(watch_)>(dlsym(library, "debuginfod_set_progressfn"));
    end_ = reinterpret_cast<decltype(end_)>(dlsym(library, "debuginfod_end"));
    return true;
  }

  std::mutex mutex_;
  std::optional<std::string> warning_;
  decltype(&debuginfod_begin) begin_ = nullptr;
  decltype(&debuginfod_find_debuginfo) find_ = nullptr;
  decltype(&debuginfod_set_progressfn) watch_ = nullptr;
  decltype(&debuginfod_end) end_ = nullptr;
};

}  // namespace

bool is_debuginfod_wanted() {
  const char* urls = std::getenv("DEBUGINFOD_URLS");
  return urls != nullptr && std::string_view(urls).find_first_not_of(' ') != std::string_view::npos;
}

std::optional<ElfFile> fetch_debug_file(const std::string& build_id) {
  if (build_id.empty() || !is_debuginfod_wanted()) return std::nullopt;
  return Servers::instance().fetch(build_id);
}

std::optional<std::string> debuginfod_warning() { return Servers::instance().warning(); }

}  // namespace whittle
