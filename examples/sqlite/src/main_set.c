// A parcel service's day: everyday SQL that any SQLite from 3.9 on runs with the same results.
// No result may depend on the query plan or on how a release prints floating point.

#include "data.h"
#include "database.h"
#include "sets.h"

static void fill(const char* insert, int rows) {
  run_script("BEGIN");
  for (int row = 1; row <= rows; ++row) {
    const int code = tracking_code(row, rows);
    run(insert, "iit", row, code, address(code));
  }
  run_script("COMMIT");
}

static void insert(int rows) {
  run_script(
      "CREATE TABLE scans(id INTEGER, code INTEGER, address TEXT);"
      "CREATE TABLE orders(id INTEGER UNIQUE, code INTEGER, address TEXT);"
      "CREATE TABLE parcels(id INTEGER, code INTEGER UNIQUE, address TEXT)");
  fill("INSERT INTO scans VALUES(?, ?, ?)", rows);
  fill("INSERT INTO orders VALUES(?, ?, ?)", rows);
  fill("INSERT INTO parcels VALUES(?, ?, ?)", rows);
}

static void scan(int rows) {
  static const char* const patterns[] = {"%mill%", "%harbour%lane%", "%st%row%", "%Garden Sq%", "%er f%"};
  run_script("BEGIN");
  for (int query = 0; query < 25; ++query) {
    const int low = random_below(code_limit(rows));
    run("SELECT count(*), CAST(avg(code) AS INTEGER), sum(length(address)), length(group_concat(address)) "
        "FROM scans WHERE code BETWEEN ? AND ?",
        "ii", low, low + random_below(rows / 4));
  }
  for (int query = 0; query < 10; ++query) {
    const char* pattern = patterns[query % 5];
    run("SELECT count(*), max(code), sum(length(address)) FROM scans WHERE address LIKE ?", "t", pattern);
    run("SELECT id, code, address FROM scans WHERE address LIKE ? ORDER BY code", "t", pattern);
    run("SELECT id, address FROM scans WHERE address LIKE ? ORDER BY code DESC LIMIT 10", "t", pattern);
  }
  run_script("COMMIT");
}

static void create_indexes(int rows) {
  (void)rows;
  run_script(
      "BEGIN;"
      "CREATE UNIQUE INDEX scans_code ON scans(code);"
      "CREATE INDEX scans_address ON scans(address);"
      "CREATE UNIQUE INDEX orders_code ON orders(code);"
      "CREATE INDEX orders_address ON orders(address DESC);"
      "CREATE INDEX parcels_address ON parcels(address, code);"
      "COMMIT");
}

// Runs `sql` for ranges of one to ten keys.
static void for_narrow_ranges(const char* sql, int times, int key_limit) {
  run_script("BEGIN");
  for (int time = 0; time < times; ++time) {
    const int low = random_below(key_limit);
    run(sql, "ii", low, low + random_below(10));
  }
  run_script("COMMIT");
}

static void for_random_keys(const char* sql, int times, int key_limit) {
  run_script("BEGIN");
  for (int time = 0; time < times; ++time) run(sql, "i", 1 + random_below(key_limit));
  run_script("COMMIT");
}

static void select_by_index(int rows) {
  for_narrow_ranges(
      "SELECT count(*), CAST(avg(code) AS INTEGER), sum(length(address)), min(address) "
      "FROM scans WHERE code BETWEEN ? AND ?",
      rows / 5, code_limit(rows));
  for_narrow_ranges(
      "SELECT count(*), CAST(avg(code) AS INTEGER), sum(length(address)), max(address) "
      "FROM orders WHERE id BETWEEN ? AND ?",
      rows / 5, rows);
  run_script("BEGIN");
  for (int query = 0; query < rows / 5; ++query) {
    run("SELECT count(*), sum(id), length(group_concat(code)) FROM scans "
        "WHERE address BETWEEN substr(?1, 1, 20) AND substr(?1, 1, 20) || '~'",
        "t", address(random_below(code_limit(rows))));
  }
  run_script("COMMIT");
}

static void copy_tables(int rows) {
  (void)rows;
  run_script(
      "BEGIN;"
      "CREATE TABLE archive(id INTEGER UNIQUE, code INTEGER, address TEXT);"
      "CREATE INDEX archive_code ON archive(code);"
      "CREATE INDEX archive_address ON archive(address);"
      "INSERT INTO archive SELECT id, code, address FROM scans;"
      "DELETE FROM orders;"
      "INSERT INTO orders SELECT id, code, address FROM scans;"
      "COMMIT");
}

static void vacuum(int rows) {
  (void)rows;
  run_script("VACUUM");
}

static void update(int rows) {
  run_script("ALTER TABLE orders ADD COLUMN weight INTEGER DEFAULT 250; SELECT sum(weight) FROM orders");
  for_narrow_ranges("UPDATE orders SET weight = code * 3 WHERE code BETWEEN ? AND ?", rows / 5, code_limit(rows));
  for_random_keys("UPDATE orders SET weight = weight + code WHERE id = ?", rows, rows);
  run_script("UPDATE orders SET weight = weight * 2 + 1; SELECT sum(weight) FROM orders");
}

static void delete_rows(int rows) {
  for_narrow_ranges("DELETE FROM orders WHERE code BETWEEN ? AND ?", rows / 5, code_limit(rows));
  for_random_keys("DELETE FROM parcels WHERE code = ?", rows, code_limit(rows));
  run_script("SELECT count(*) FROM orders; SELECT count(*) FROM parcels");
}

static void refill(int rows) {
  (void)rows;
  run_script(
      "REPLACE INTO orders(id, code, address) SELECT id, code, address FROM scans;"
      "REPLACE INTO parcels SELECT id, code, address FROM scans;"
      "DELETE FROM orders;"
      "INSERT INTO orders(id, code, address) SELECT id, code, address FROM scans WHERE id % 2 = 0;"
      "INSERT INTO orders(id, code, address) SELECT id, code, address FROM scans WHERE id % 2 = 1");
}

static void join(int rows) {
  run_script("BEGIN");
  for (int query = 0; query < rows / 5; ++query) {
    const int low = random_below(rows);
    run("SELECT a.id, s.address FROM archive a, parcels p, orders o, scans s WHERE a.id BETWEEN ? AND ? "
        "AND p.code = a.code AND o.id = p.id AND s.address = o.address ORDER BY a.id",
        "ii", low, low + 4 + random_below(10));
  }
  run_script("COMMIT");
}

static void subquery(int rows) {
  run("SELECT sum(code), max(address), sum((SELECT count(*) FROM archive a WHERE a.code BETWEEN s.code AND s.code + "
      "?)) "
      "FROM scans s WHERE s.id <= 100",
      "i", rows);
}

static void integer_keys(int rows) {
  const int times = rows * 7 / 5;
  run_script("BEGIN; CREATE TABLE depots(code INTEGER PRIMARY KEY, address TEXT)");
  for (int time = 0; time < times; ++time) {
    run("REPLACE INTO depots VALUES(?, ?)", "it", random_below(times), address(time));
  }
  run_script("COMMIT");
  for (int time = 0; time < times; ++time) run("SELECT address FROM depots WHERE code = ?", "i", random_below(times));
}

static void text_keys(int rows) {
  const int times = rows * 7 / 5;
  run_script("BEGIN; CREATE TABLE routes(address TEXT PRIMARY KEY, depot INTEGER) WITHOUT ROWID");
  for (int time = 0; time < times; ++time) {
    run("REPLACE INTO routes VALUES(?, ?)", "ti", address(random_below(times)), time);
  }
  run_script("COMMIT");
  for (int time = 0; time < times; ++time) {
    run("SELECT depot FROM routes WHERE address = ?", "t", address(random_below(times)));
  }
}

static void distinct(int rows) {
  (void)rows;
  run_script(
      "SELECT count(*), sum(length(address)) FROM (SELECT DISTINCT address FROM depots);"
      "SELECT count(*), sum(depot) FROM (SELECT DISTINCT depot FROM routes)");
}

static void maintain(int rows) {
  (void)rows;
  run_script("PRAGMA integrity_check; ANALYZE");
}

const Phase main_set[] = {
    {"insert", insert},
    {"scan", scan},
    {"create-indexes", create_indexes},
    {"select-by-index", select_by_index},
    {"copy-tables", copy_tables},
    {"vacuum", vacuum},
    {"update", update},
    {"delete", delete_rows},
    {"refill", refill},
    {"join", join},
    {"subquery", subquery},
    {"integer-keys", integer_keys},
    {"text-keys", text_keys},
    {"distinct", distinct},
    {"maintain", maintain},
    {0},
};
