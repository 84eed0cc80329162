// PostgreSQL's own machine code, called in the same process as ours.
//
// The server's executable exports its page functions, and they need no cluster. So a test or benchmark is built as a
// library and started with `LD_PRELOAD=library postgres ARGUMENTS`; `hosted_main` then runs instead of the server.
#pragma once

#include "call.h"

int hosted_main(int argc, char** argv);

namespace pagepack::harness {

// Whether this version of PostgreSQL has the operation.
bool server_has(Operation operation);

// If PostgreSQL finds the page corrupt, it says so and ends the process with a failure.
void perform_in_server(const Call& call, void* page);

}  // namespace pagepack::harness
