#pragma once

#include <memory>
#include <thread>

#include "engine/launcher/engine_run.h"
#include "symbols/naming/snapshot.h"

namespace whittle {

class ObjectSymbols;

/// Turns an engine's counts by address into a profile with names, lines and source.
class Symboliser {
 public:
  /// Construct it before the run. A program that was just rebuilt is in no cache, so its symbols are read while it
  /// runs.
  Symboliser(const Path& directory, const Path& executable, bool keep_source, std::vector<std::string> source_map = {});
  ~Symboliser();

  /// Missing or damaged information lowers the detail and adds a warning. It never changes a count.
  CompressedTexts finish(Profile& profile, std::span<const GeneratedSymbol> generated_symbols,
                         HeldFiles held_files = {});

 private:
  const Path program_path_;
  const bool keep_source_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::shared_ptr<ObjectSymbols> program_;
  Snapshot snapshot_;
  std::jthread reading_program_;
};

}  // namespace whittle
