// Reading, summing and printing floating-point numbers.

#include <stdio.h>

#include "data.h"
#include "database.h"
#include "sets.h"

static void parse_floats(int rows) {
  run_script("BEGIN; CREATE TABLE readings(kilograms REAL, metres REAL)");
  for (int row = 0; row < rows * 2; ++row) {
    char kilograms[32];
    char metres[32];
    snprintf(kilograms, sizeof kilograms, "%d.%03d", row % 1000, random_below(1000));
    snprintf(metres, sizeof metres, "%de%d", random_below(100000), row % 5 - 4);
    run("INSERT INTO readings VALUES(?, ?)", "tt", kilograms, metres);
  }
  run_script("COMMIT");
}

static void sum_ranges(int times) {
  for (int time = 0; time < times; ++time) {
    run("SELECT count(*), CAST(sum(metres) AS INTEGER) FROM readings WHERE kilograms BETWEEN ?1 AND ?1 + 12.5", "i",
        random_below(1000));
  }
}

static void sum_floats(int rows) {
  sum_ranges(20);
  run_script("CREATE INDEX readings_kilograms ON readings(kilograms, metres)");
  sum_ranges(rows / 10);
}

static void format_floats(int rows) {
  (void)rows;
  run_script("SELECT printf('%.3f', round(kilograms, 3)), printf('%.4e', metres) FROM readings ORDER BY rowid");
}

const Phase float_set[] = {
    {"float-parse", parse_floats}, {"float-sum", sum_floats}, {"float-format", format_floats}, {0}};
