#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "page.h"

namespace pagepack::harness {

inline testing::AssertionResult same_bytes(const Page& actual, const Page& expected) {
  if (std::memcmp(&actual, &expected, page_size) == 0) return testing::AssertionSuccess();
  const auto* bytes = reinterpret_cast<const char*>(&actual);
  const auto at = std::mismatch(bytes, bytes + page_size, reinterpret_cast<const char*>(&expected)).first - bytes;
  return testing::AssertionFailure() << "byte " << at << " differs (lower " << expected.lower << ", upper "
                                     << expected.upper << ")";
}

}  // namespace pagepack::harness
