#pragma once

// What a compiler or a binary optimiser can use of a profile: the counts of one program or library, by address.

#include <map>

#include "symbols/elf/elf_file.h"

namespace whittle {

struct InstructionCounts {
  Site site;  ///< Only its address and bytes have a meaning here.
  Count runs = 0;
  Count taken = 0;  ///< Of a conditional branch.
};

struct ObjectCounts {
  Object object;
  std::vector<InstructionCounts> instructions;  ///< In order of address. All of them ran.
  /// What `--calls` recorded, tail calls included: by the calling instruction, then by the address that it reached.
  /// In a cycle of tail calls that is not what ran; see indirect_calls.h.
  std::map<FileAddress, std::map<FileAddress, Count>> calls;
  std::map<FileAddress, Count> calls_elsewhere;     ///< Those that reached another object, by the calling instruction.
  std::map<FileAddress, Count> calls_from_outside;  ///< Those that came from none of its code, by the address reached.
  bool lacks_calls = false;                         ///< Some of the runs had no record of them.

  /// Adds a run of the object, in all of its processes. Throws `bad_input` if the profile lacks what is needed.
  void add(const Profile& profile, Index index);
  /// The row of `instructions`, or `no_index` if none ran there.
  [[nodiscard]] Index row_at(FileAddress address) const;
  [[nodiscard]] const std::map<FileAddress, Count>& calls_at(FileAddress address) const;
  [[nodiscard]] Count calls_elsewhere_at(FileAddress address) const;
};

/// Throws `bad_input` unless the profile has the counts of instructions and branches.
void require_branch_counts(const Profile& profile);

/// The object with this path or file name. A library's name may lack its version. Throws `bad_input` if several fit.
std::optional<Index> find_object(const Profile& profile, const std::string& name);

/// The programs and libraries of which anything ran, and that are not the system's, with the busiest first.
std::vector<Index> own_objects(const Profile& profile);

/// Throws `bad_input` unless the object's file is still there, with the very instructions that ran.
ElfFile open_counted_file(const ObjectCounts& counts);

}  // namespace whittle
