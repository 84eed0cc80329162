#pragma once

// Under --hermetic these families come before the ordinary ones, and change what goes in and what comes out.

#include "engine/runtime/calls/system_call.h"

namespace whittle::engine {

void begin_hermetic_run(Thread& first);
long perform_hermetically(Call& call);

Answer clock_call(Call& call);
Answer waiting_call(Call& call);
Answer timer_call(Call& call);
Answer process_id_call(Call& call);
Answer process_file_call(Call& call);
Answer random_call(Call& call);
Answer machine_call(Call& call);
Answer stream_call(Call& call);
Answer directory_call(Call& call);
Answer file_time_call(Call& call);

/// Follows which descriptors are standard streams or random devices. Every run needs that, to know what it consumed.
long perform_tracking_descriptors(Call& call);

}  // namespace whittle::engine
