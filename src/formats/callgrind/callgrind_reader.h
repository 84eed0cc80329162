#pragma once

#include <string>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// What a site of the profile stands for. Each step takes several times the memory.
enum class SiteDetail : uint8_t { function_and_file, line, instruction };

struct CallgrindReading {
  SiteDetail detail = SiteDetail::line;
  bool keep_calls = true;
  std::string name;  ///< What messages call the file, if its path would mean nothing to the user.
};

/// Reads a file in Callgrind's format or in Cachegrind's, which is a subset of it; gzipped or not.
/// Totals are the sum of the self costs, whatever the file's summary says. No source text is read.
/// Throws `bad_input` with the line number and the cause.
Profile read_callgrind(const Path& path, const CallgrindReading& reading = {});

/// Whether the file has an `events:` line among its first hundred, whatever may be wrong with the rest.
bool starts_as_callgrind(const Path& path);

}  // namespace whittle
