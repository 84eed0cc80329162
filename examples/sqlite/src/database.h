// The one connection that every phase uses. Any SQL error ends the program.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  bool in_memory;
  bool reuse_statements;  // Otherwise each is compiled anew for every use, as most applications do.
} DatabaseOptions;

void open_database(DatabaseOptions options);
void close_database(void);

// Runs one statement and folds every value that it returns into the result hash.
// `types` has a letter for each parameter that follows: i for an int, t for a string.
void run(const char* sql, const char* types, ...);

// The same for statements without parameters, separated by semicolons.
void run_script(const char* sql);

uint64_t result_hash(void);
long statements_run(void);
