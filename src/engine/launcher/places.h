#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "engine/launcher/object_address.h"

namespace whittle::launcher {

/// One numbering of the places that the logs of all address spaces name.
class Places {
 public:
  /// No address stands for an unknown place.
  uint32_t number_of(ObjectAddress place) {
    const auto [known, is_new] = numbers_.try_emplace(place, places_.size());
    if (is_new) places_.push_back(place);
    return known->second;
  }

  /// For each place, the site that `find` gives. By default that holds it, and is no_index where it was not counted.
  [[nodiscard]] std::vector<Index> sites_in(const Profile& profile, std::span<const Index> final_objects,
                                            Index (&find)(const Profile&, ObjectAddress) = site_holding) const {
    std::vector<Index> sites;
    sites.reserve(places_.size());
    for (ObjectAddress place : places_) {
      if (place.object != no_index) place.object = final_objects[place.object];
      sites.push_back(find(profile, place));
    }
    return sites;
  }

  /// Gives each place that was not counted a site of no cost, with one byte of zero, so that it too will get a name.
  /// Nothing but the branches may refer to the sites yet, and every object must have a final number.
  void add_missing_sites(Profile& profile, std::span<const Index> final_objects) const;

 private:
  std::vector<ObjectAddress> places_;
  absl::flat_hash_map<ObjectAddress, uint32_t> numbers_;
};

}  // namespace whittle::launcher
