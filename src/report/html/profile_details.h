#pragma once

// How often code ran, what each line called, and the heap. web/profile/details.js describes what is written here.

#include "analysis/annotate/annotated_source.h"
#include "analysis/rollup/rollup.h"
#include "report/html/page.h"

namespace whittle::html {

/// Adds the table "details". `source` must have its lines' details, and `functions` are the page's. `measured` is the
/// profile before any cost was moved.
void add_profile_details(Page& page, const Profile& measured, const std::optional<Frequencies>& frequencies,
                         const AnnotatedSource& source, const Rollup& functions);

}  // namespace whittle::html
