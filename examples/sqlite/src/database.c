#include "database.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "scratch.h"

static DatabaseOptions settings;
static sqlite3* connection;
static sqlite3_stmt* statement;
static const char* statement_sql;
static uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
static long statement_count;

static void check(int status, const char* sql) {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  fprintf(stderr, "SQLite %s: %s\n  in: %s\n", sqlite3_libversion(), sqlite3_errmsg(connection), sql);
  exit(1);
}

static void hash_byte(unsigned char byte) { hash = (hash ^ byte) * 0x100000001b3; }

static void prepare(const char* sql, const char** rest) {
  sqlite3_finalize(statement);
  check(sqlite3_prepare_v2(connection, sql, -1, &statement, rest), sql);
  statement_sql = sql;
}

static void step_to_end(void) {
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    const int columns = sqlite3_column_count(statement);
    for (int column = 0; column < columns; ++column) {
      for (const unsigned char* text = sqlite3_column_text(statement, column); text && *text; ++text) hash_byte(*text);
      hash_byte(0);
    }
  }
  check(status, statement_sql);
  sqlite3_reset(statement);
  // A small database would otherwise stay cached for good, and the code that reads pages would never run.
  sqlite3_db_release_memory(connection);
  ++statement_count;
}

void run(const char* sql, const char* types, ...) {
  if (!settings.reuse_statements || sql != statement_sql) prepare(sql, NULL);
  va_list values;
  va_start(values, types);
  for (int index = 1; *types; ++index, ++types) {
    check(*types == 'i' ? sqlite3_bind_int(statement, index, va_arg(values, int))
                        : sqlite3_bind_text(statement, index, va_arg(values, const char*), -1, SQLITE_STATIC),
          sql);
  }
  va_end(values);
  step_to_end();
}

void run_script(const char* sql) {
  while (*sql) {
    prepare(sql, &sql);
    if (statement) step_to_end();
  }
  statement_sql = NULL;  // The caller's buffer may hold other text next time.
}

void open_database(DatabaseOptions options) {
  settings = options;
  check(sqlite3_open(options.in_memory ? ":memory:" : scratch_database_path(), &connection), "open");
  // Waiting for the disk costs no instructions, and temporary files have random names that parallel runs could share.
  const char* pragmas = "PRAGMA page_size=4096; PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; PRAGMA temp_store=2";
  check(sqlite3_exec(connection, pragmas, NULL, NULL, NULL), pragmas);
}

void close_database(void) {
  sqlite3_finalize(statement);
  check(sqlite3_close(connection), "close");
}

uint64_t result_hash(void) { return hash; }

long statements_run(void) { return statement_count; }
