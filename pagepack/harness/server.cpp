#include "server.h"

#include <dlfcn.h>

namespace pagepack::harness {
namespace {

void* server_function(Operation operation) {
  static void* const functions[] = {
      dlsym(RTLD_DEFAULT, "PageRepairFragmentation"),       dlsym(RTLD_DEFAULT, "PageIndexMultiDelete"),
      dlsym(RTLD_DEFAULT, "PageIndexDeleteNoCompact"),      dlsym(RTLD_DEFAULT, "PageIndexTupleDelete"),
      dlsym(RTLD_DEFAULT, "PageIndexTupleDeleteNoCompact"),
  };
  return functions[static_cast<int>(operation)];
}

}  // namespace

bool server_has(Operation operation) { return server_function(operation) != nullptr; }

void perform_in_server(const Call& call, void* page) {
  void* const function = server_function(call.operation);
  switch (call.operation) {
    case Operation::repair:
      return reinterpret_cast<void (*)(void*)>(function)(page);
    case Operation::multi_delete:
    case Operation::delete_no_compact:
      return reinterpret_cast<void (*)(void*, const uint16_t*, int)>(function)(page, call.items.data(),
                                                                               static_cast<int>(call.items.size()));
    case Operation::tuple_delete:
    case Operation::tuple_delete_no_compact:
      return reinterpret_cast<void (*)(void*, uint16_t)>(function)(page, call.items[0]);
  }
}

}  // namespace pagepack::harness

// The executable's entry point hands its `main` to this function of glibc's. We hand on another.
extern "C" [[gnu::visibility("default")]] int __libc_start_main(decltype(&hosted_main), int argc, char** argv,
                                                                void* init, void* fini, void* loader_fini,
                                                                void* stack_end) {
  const auto start = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return start(hosted_main, argc, argv, init, fini, loader_fini, stack_end);
}
