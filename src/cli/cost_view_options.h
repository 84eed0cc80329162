#pragma once

#include "cli/command.h"

namespace whittle::cli {

inline Option own_code_option(bool& own_code) {
  return {"--own-code", &own_code, "Charge inlined library code to the line that called it"};
}

inline Option blame_option(bool& blame) {
  return {"--blame", &blame, "Charge all library code to your line that led there; needs --calls"};
}

inline Option by_script_option(std::string& by) {
  return {"--by", &by, "With script, charge all cost to the functions of scripts", "WHAT", {"function", "script"}};
}

inline Option quickfix_option(bool& quickfix) {
  return {"--quickfix", &quickfix, "Print only FILE:LINE: rows, for an editor"};
}

}  // namespace whittle::cli
