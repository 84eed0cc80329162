#pragma once

#include <string>
#include <vector>

#include "analysis/annotate/listing.h"
#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle {

struct AnnotationStyle {
  std::vector<size_t> events;  ///< Each event gets a column. Shares are of the first.
  /// No line numbers, addresses or shares, fixed widths and a fixed order: two reports differ only where the runs do.
  bool plain = false;
  Terminal terminal;
};

std::string annotation_text(const Profile& profile, const Annotation& annotation, const AnnotationStyle& style);
std::string listing_text(const Profile& profile, const std::vector<ListedSymbol>& symbols,
                         const AnnotationStyle& style);

void write_annotation_fields(JsonWriter& json, const Profile& profile, const Annotation& annotation);
void write_listing_fields(JsonWriter& json, const Profile& profile, const std::vector<ListedSymbol>& symbols);

}  // namespace whittle
