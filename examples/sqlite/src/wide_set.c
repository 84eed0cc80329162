// Rows of 120 columns, each named in full, as an object-relational mapper writes them.

#include <stdio.h>
#include <string.h>

#include "data.h"
#include "database.h"
#include "sets.h"

enum { column_groups = 30, sql_bytes = 8192 };

// `start`, then `group` once for each group of four columns with # as the group's number, then `end`.
static void spell_out(char sql[static sql_bytes], const char* start, const char* group, const char* end) {
  sql = stpcpy(sql, start);
  for (int number = 0; number < column_groups; ++number) {
    for (const char* next = group; *next; ++next) {
      if (*next == '#') {
        sql += sprintf(sql, "%d", number);
      } else {
        *sql++ = *next;
      }
    }
  }
  stpcpy(sql, end);
}

static void insert_wide(int rows) {
  static char sql[sql_bytes];
  spell_out(sql, "BEGIN; CREATE TABLE customers(id INTEGER PRIMARY KEY",
            ", visits_# INTEGER, balance_# REAL, note_# TEXT, token_# BLOB", ")");
  run_script(sql);
  spell_out(sql, "INSERT INTO customers VALUES(?1", ", ?2 + #, ?2 / 4.0, ?3, CAST(?2 AS BLOB)", ")");
  for (int row = 0; row < rows / 10; ++row) run(sql, "iit", row, random_below(10000), address(row));
  run_script("COMMIT");
}

static void select_wide(int rows) {
  static char sql[sql_bytes];
  spell_out(sql, "SELECT id", ", visits_#, balance_#, note_#, token_#", " FROM customers WHERE id = ?");
  for (int query = 0; query < rows / 10; ++query) run(sql, "i", random_below(rows / 10));
}

const Phase wide_set[] = {{"wide-insert", insert_wide}, {"wide-select", select_wide}, {0}};
