#pragma once

#include <string>
#include <vector>

#include "stopwatch/session.h"
#include "stopwatch/sharing_watch.h"

namespace whittle::stopwatch {

/// The reasons to doubt the figures of a session on a shared core, each with what to do about it.
std::vector<std::string> sharing_warnings(const Session& session, const SharingObservations& observations);

}  // namespace whittle::stopwatch
