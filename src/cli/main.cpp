#include "cli/commands.h"
#include "cli/parser.h"

int main(int argc, char** argv) {
  return whittle::cli::parse_and_run(whittle::cli::all_commands(), {argv + 1, argv + argc});
}
