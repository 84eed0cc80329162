// An input is a symbol, or a name from a foreign profile. A second line is what a user types to choose a function.

#include "analysis/pairing/stable_name.h"
#include "base/function_name.h"
#include "base/text.h"
#include "fuzz/compiled.h"
#include "output/terminal.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_symbols.h"

namespace whittle::fuzz {
namespace {

void take_apart(const std::string& name, std::string_view typed) {
  const std::string_view whole = without_clone_suffix(name);
  require(name.starts_with(whole) && without_clone_suffix(whole) == whole, "every clone suffix is dropped at once");
  require(!is_split_piece(name) || whole != name, "a split piece has a suffix");
  require(name.empty() || names_function(name, name), "a function answers to its own name");
  names_function(typed, name);
  require(stable_name({.functions = {{name}}}, 0).size() <= name.size(), "a stable name only loses parts");
  require(without_lambda_numbers(name).size() < std::max<size_t>(name.size(), 1), "lambdas only lose their numbers");
}

void shorten(const std::string& name, size_t width) {
  const std::string shown = printable(name);
  for (const std::string& text :
       {shortened(shown, width), shortened_function(shown, width), shortened_path(shown, width),
        shortened_renaming(shown, printable(name.substr(name.size() / 2)), width)}) {
    require(display_width(text) <= width, "a shortened name fits");
    require(printable(text) == text, "a shortened name is printable");
  }
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> inputs{
      "_ZN3app14sum_of_squares17h0123456789abcdefE.llvm.123\napp::sum_of_squares",
      "_RNvXs_NtCs1234_3app4treeINtB4_4NodeRShEINtNtCs5678_4core3ops2FnTmEE4call\nNode::call",
      "_RINvCs1234_3app4workFG_RL0_hEuAhj4_DNtB2_5ShapeEL_Kb1_E",
      "<app[0123456789abcdef]::Tree<T> as core::ops::Drop>::drop::{closure#0}\nTree::drop",
      "example.org/pkg@v1.2/x.(*Tree[...]).Walk.func1\nx.(*Tree).Walk.func1",
      "parse.constprop.0.isra.1.part.2.cold'2\nparse",
      "memcpy@@GLIBC_2.14",
      "_ZNK3BoxltERKS_@plt\noperator<",
      "auto run<(lambda at a.cpp:12:5)>(main::$_1) const::{lambda(int)#2}::operator()() (was run<int>(int))",
  };
  const ElfFile program = compiled("g++ -O0 tests/programs/inlining.cpp");
  for (const ElfSymbol& symbol : best_elf_symbols(program, std::nullopt)) inputs.emplace_back(symbol.name);
  return inputs;
}

bool try_input(std::string_view input) {
  const std::string_view symbol = input.substr(0, input.find('\n'));
  const std::string name = demangled(symbol);
  take_apart(name, input.substr(std::min(symbol.size() + 1, input.size())));
  for (const size_t width : {input.size() % 16, size_t{40}}) shorten(name, width);
  return !name.starts_with("_Z") && !name.starts_with("_R");
}

}  // namespace whittle::fuzz
