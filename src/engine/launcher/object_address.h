#pragma once

// A place in a file of code, and the ways to find it among the sites of a profile.

#include <utility>

#include "profile/profile.h"

namespace whittle::launcher {

struct ObjectAddress {
  Index object = no_index;
  FileAddress address = FileAddress::unknown;

  auto operator<=>(const ObjectAddress&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ObjectAddress& where) {
    return Hash::combine(std::move(hash), where.object, where.address);
  }
};

inline ObjectAddress address_of(const Site& site) { return {site.object, site.address}; }

/// The site that has an address among its bytes; no_index where none ran.
Index site_holding(const Profile& profile, ObjectAddress where);
/// The object's first site at or after `where`, or no_index.
Index site_from(const Profile& profile, ObjectAddress where);
/// The object's last site at or before `where`, or else a neighbour. The profile must have some site.
Index site_near(const Profile& profile, ObjectAddress where);

}  // namespace whittle::launcher
