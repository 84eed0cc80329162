#pragma once

// A phase is one region of the profile. `rows` is 500 for each unit of --size.
typedef struct {
  const char* name;
  void (*run)(int rows);
} Phase;

// Each ends with an empty phase.
extern const Phase main_set[];
extern const Phase cte_set[];
extern const Phase wide_set[];
extern const Phase float_set[];
extern const Phase json_set[];
