#include "engine/runtime/system/elf_image.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace whittle::engine {
namespace {

int seven() { return 7; }
const void* import_seven(std::string_view name) {
  return name == "seven" ? reinterpret_cast<const void*>(&seven) : nullptr;
}

/// Libraries come from the system's compiler and linker.
class LoadedLibrary : public testing::Test {
 protected:
  ~LoadedLibrary() override {
    munmap(room.data(), room.size());
    std::filesystem::remove(path_);
  }

  void compile(const std::string& source, const std::string& flags = "") {
    FILE* compiler = popen(("gcc -x c - -shared -fPIC -O1 -o " + path_ + " " + flags).c_str(), "w");
    std::fputs(source.c_str(), compiler);
    ASSERT_EQ(pclose(compiler), 0);
    std::ifstream(path_).read(reinterpret_cast<char*>(room.data()), std::ssize(room));
  }
  bool loads() { return unfold_library(room) && ElfImage(room.data()).relocate(import_seven); }

  /// Its 100 pointers need two bitmaps when they are packed, and the gaps between them leave bits clear.
  void expect_it_to_run(const std::string& flags) {
    std::string source = "int seven(void); int shared = 30; static int own[100]; int* address = &shared;";
    source += "struct { int* pointer; long gap; } table[] = {";
    for (int row = 0; row < 100; ++row) source += "{own + " + std::to_string(row) + ", 1},";
    source +=
        "}; int sum(void) { int right = 0; for (int row = 0; row < 100; ++row)"
        " right += table[row].pointer == own + row && *table[row].pointer == 0 && table[row].gap == 1;"
        " return right + *address + seven(); }";
    compile(source, flags);
    ASSERT_TRUE(loads());
    const ElfImage image(room.data());
    ASSERT_NE(image.function("sum"), nullptr);
    EXPECT_EQ(reinterpret_cast<int (*)()>(image.function("sum"))(), 137);
    for (const char* name : {"shared", "seven", "absent", ""}) EXPECT_EQ(image.function(name), nullptr) << name;
  }

  static constexpr size_t room_bytes = 1U << 17;
  std::span<std::byte> room{static_cast<std::byte*>(mmap(nullptr, room_bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                            room_bytes};

 private:
  std::string path_ = testing::TempDir() + "whittle-library-" + std::to_string(getpid());
};

TEST_F(LoadedLibrary, Runs) { expect_it_to_run(""); }

TEST_F(LoadedLibrary, RunsWithPackedRelocations) { expect_it_to_run("-Wl,-z,pack-relative-relocs"); }

TEST_F(LoadedLibrary, IsRefusedIfItDoesNotFit) {
  compile("char large[1 << 20];");
  EXPECT_FALSE(loads());
}

TEST_F(LoadedLibrary, IsRefusedWithAConstructor) {
  compile("int ready; __attribute__((constructor)) void prepare(void) { ready = 1; }");
  EXPECT_FALSE(loads());
}

TEST_F(LoadedLibrary, IsRefusedWithThreadLocalStorage) {
  compile("__thread int own;");
  EXPECT_FALSE(loads());
}

TEST_F(LoadedLibrary, IsRefusedWithAnotherFilesVariable) {
  compile("extern int seven; int get(void) { return seven; }");
  EXPECT_FALSE(loads());
}

TEST_F(LoadedLibrary, IsRefusedWithAnUnknownImport) {
  compile("int eight(void); int get(void) { return eight(); }");
  EXPECT_FALSE(loads());
}

}  // namespace
}  // namespace whittle::engine
