#pragma once

// A path for a database in a new private folder, which is removed when the program exits.
const char* scratch_database_path(void);
