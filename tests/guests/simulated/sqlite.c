// A static program whose data outgrows both levels of cache.
#include <sqlite3.h>
#include <stddef.h>

// Valgrind puts malloc's memory at other addresses, and so in other sets.
static _Alignas(64) char pages[4400][4608];

int main(void) {
  sqlite3_config(SQLITE_CONFIG_PAGECACHE, pages, (int)sizeof pages[0], (int)(sizeof pages / sizeof pages[0]));
  sqlite3* database = NULL;
  sqlite3_open(":memory:", &database);
  return sqlite3_exec(database,
                      "create table t(a, b);"
                      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 30000)"
                      "  insert into t select i * 7919 % 30011, printf('%0400d', i) from n;"
                      "create index by_a on t(a);"
                      "select sum(length(b)) from t where a > 5;",
                      NULL, NULL, NULL);
}
