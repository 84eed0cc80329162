// Copies standard input to standard output, with tabs in place of commas.

#include <iostream>

#include "csv.h"

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  for (std::string line; std::getline(std::cin, line);) std::cout << join(split(line, ','), '\t') << '\n';
}
