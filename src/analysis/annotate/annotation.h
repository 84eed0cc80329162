#pragma once

// Chooses the lines of source to show: the hottest, or those that the user named.

#include <string>
#include <vector>

#include "analysis/annotate/annotated_source.h"

namespace whittle {

struct AnnotationRequest {
  std::vector<std::string> names;         ///< Names of files, of an amalgamation's originals, or of functions.
  size_t event = Profile::default_event;  ///< The event that decides what is hot.
  /// Without names, this many of the hottest lines are shown; 0 shows all that ran.
  size_t limit = 0;
  uint32_t context = 0;
  bool everything = false;             ///< Without names, shows every line of every file.
  bool library_calls_add_heat = true;  ///< A line is also hot by the library code which it calls.
};

struct Annotation {
  std::vector<AnnotatedFile> files;  ///< The files that have something to show, the costliest first.
  Costs without_file;
  std::vector<std::string> warnings;
};

/// Throws `bad_input` for a name that matches nothing.
Annotation annotate(const Profile& profile, const AnnotationRequest& request, LineDetails details = {});

/// For each of the profile's functions, whether a user who typed this name means it.
std::vector<bool> functions_named(std::string_view typed, const Profile& profile);

/// The lines that a user means by a file's name: all, those of one original of an amalgamation, or none.
std::vector<LineRange> lines_named(std::string_view typed, const AnnotatedFile& file);

[[noreturn]] void fail_on_unknown_name(const std::string& typed);

}  // namespace whittle
