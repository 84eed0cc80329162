// An input is the file in which a JIT names its code.

#include "engine/launcher/perf_map.h"
#include "fuzz/target.h"

namespace whittle::fuzz {

std::vector<std::string> seeds() {
  return {"7f00a0 1c JS:*fib /app/fib.js:1:13\n7f00c0 40 py::main:/app/main.py\n",
          "\xef\xbb\xbf"
          "0x00007F01 0x0000000000000020 int Main.fib(int)\r\n  fffffffffffffff0\t2   last one "};
}

bool try_input(std::string_view input) {
  const std::vector<GeneratedSymbol> symbols = parse_perf_map(input, 0);
  for (const auto& [object, start, size, name, script] : symbols) {
    require(start + size >= start, "a function does not wrap round");
    require(!name.empty() && name.find('\n') == std::string::npos, "a name is one line");
    if (const auto function = protocol::script_function_of(name)) {
      require(function->name.starts_with(prefix_of(function->language)),
              "a script's function has its language's prefix");
      require(!is_named_by(*function, ""), "nothing is named by nothing");
    }
  }
  return !symbols.empty();
}

}  // namespace whittle::fuzz
