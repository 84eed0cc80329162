#include "engine/runtime/lifecycle/vdso.h"

#include "engine/protocol/vdso.h"
#include "x86/assembler.h"

namespace whittle::engine {
namespace {

constexpr size_t symbol_count = protocol::vdso_functions.size() + 1;
constexpr std::string_view library_name = "linux-vdso.so.1";
constexpr std::string_view version_name = "LINUX_2.6";
constexpr uint32_t version_hash = 0x3ae'75f6;
constexpr uint16_t version_number = 2;
constexpr uint32_t version_name_at = library_name.size() + 2;

/// The least of an ELF file that glibc, musl and Go accept. Its hash table has one chain, of all the symbols.
struct Headers {
  Elf64_Ehdr file;
  std::array<Elf64_Phdr, 2> segments;
  std::array<Elf64_Dyn, 10> dynamic;
  std::array<Elf64_Sym, symbol_count> symbols;
  struct {
    uint32_t bucket_count = 1;
    uint32_t chain_count = symbol_count;
    uint32_t bucket = symbol_count - 1;
    std::array<uint32_t, symbol_count> chain{};
  } hash;
  Elf64_Verdef version = {VER_DEF_CURRENT, 0, version_number, 1, version_hash, sizeof(Elf64_Verdef), 0};
  Elf64_Verdaux version_names = {version_name_at, 0};
  std::array<Elf64_Versym, symbol_count> symbol_versions;
  std::array<char, 256> strings;
};
static_assert(sizeof(Headers) <= value(protocol::vdso_function_address(0)));

/// Returns its size.
uint64_t write_function(Address address, uint32_t system_call) {
  x86::Assembler emit(pointer_to<uint8_t>(address), CacheAddress::none);
  emit.mov(x86::Reg::rax, system_call);
  emit.syscall();
  emit.ret();
  return value(emit.here());
}

Headers fixed_headers() {
  constexpr uint64_t dynamic_at = offsetof(Headers, dynamic);
  constexpr uint64_t dynamic_bytes = sizeof(Headers::dynamic);
  return {.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(Headers, segments),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 2},
          .segments = {{{PT_LOAD, PF_R | PF_X, 0, 0, 0, page_bytes, page_bytes, page_bytes},
                        {PT_DYNAMIC, PF_R, dynamic_at, dynamic_at, dynamic_at, dynamic_bytes, dynamic_bytes, 8}}},
          .dynamic = {{{DT_SONAME, {1}},
                       {DT_HASH, {offsetof(Headers, hash)}},
                       {DT_STRTAB, {offsetof(Headers, strings)}},
                       {DT_SYMTAB, {offsetof(Headers, symbols)}},
                       {DT_VERDEF, {offsetof(Headers, version)}},
                       {DT_VERDEFNUM, {1}},
                       {DT_VERSYM, {offsetof(Headers, symbol_versions)}},
                       {DT_STRSZ, {sizeof(Headers::strings)}},
                       {DT_SYMENT, {sizeof(Elf64_Sym)}}}}};
}

}  // namespace

void map_vdso(Space& space) {
  const long mapped =
      space.memory.mmap(layout::usual_vdso, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (failed(mapped)) refuse_for_memory();
  layout::vdso = static_cast<Address>(mapped);
  const Shared<Image> image =
      space.images.add(std::string(protocol::vdso_path), ObjectKind::system, LoadBias::between({}, layout::vdso));
  image->hooks_known = true;

  Headers& headers = *new (pointer_to(layout::vdso)) Headers(fixed_headers());
  library_name.copy(&headers.strings[1], library_name.size());
  version_name.copy(&headers.strings[version_name_at], version_name.size());
  uint32_t name_at = version_name_at + version_name.size() + 1;
  for (uint32_t index = 0; index < protocol::vdso_functions.size(); ++index) {
    const auto [name, system_call] = protocol::vdso_functions[index];
    const FileAddress in_file = protocol::vdso_function_address(index);
    const Address address = image->bias.in_memory(in_file);
    const uint32_t symbol = index + 1;
    headers.symbols[symbol] = {.st_name = name_at,
                               .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                               .st_shndx = 1,
                               .st_value = value(in_file),
                               .st_size = write_function(address, system_call)};
    headers.symbol_versions[symbol] = version_number;
    headers.hash.chain[symbol] = symbol - 1;
    name.copy(&headers.strings[name_at], name.size());
    name_at += name.size() + 1;
    image->hooks.push_back({address, protocol::FunctionStart::function, 0});
  }
  kernel(SYS_mprotect, layout::vdso, page_bytes, PROT_READ | PROT_EXEC);
  space.memory.picture().add({layout::vdso, layout::vdso + page_bytes, PROT_READ | PROT_EXEC, image});
}

}  // namespace whittle::engine
