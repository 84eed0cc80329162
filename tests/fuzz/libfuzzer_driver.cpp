// Joins a target to libFuzzer, whose options it takes. `NAME_fuzz --write-seeds FOLDER` only writes the seeds.

#include <cstdint>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "fuzz/target.h"

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace whittle;
  if (*count != 3 || std::string_view((*arguments)[1]) != "--write-seeds") return 0;
  const Path folder = (*arguments)[2];
  for (const std::string& seed : fuzz::seeds()) write_file_atomically(folder / content_hash(seed), seed);
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  whittle::fuzz::try_input({bytes, size});
  return 0;
}
