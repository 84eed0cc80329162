#pragma once

#include "analysis/advice/advice.h"
#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle {

/// The first `limit` findings, and what would let whittle see more.
std::string advice_text(const Profile& profile, const Advice& advice, size_t limit, const Terminal& terminal);

std::string advice_quickfix(const Profile& profile, const Advice& advice, size_t limit);

void write_advice_fields(JsonWriter& json, const Profile& profile, const Advice& advice);

}  // namespace whittle
