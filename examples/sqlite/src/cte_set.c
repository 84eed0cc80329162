// Recursive queries, which run almost wholly in the bytecode interpreter.

#include "database.h"
#include "sets.h"

static void walk_tree(int rows) {
  run_script(
      "CREATE TABLE staff(id INTEGER PRIMARY KEY, manager INTEGER); CREATE INDEX staff_manager ON staff(manager)");
  run("WITH RECURSIVE n(id) AS (VALUES(1) UNION ALL SELECT id + 1 FROM n WHERE id < ?) "
      "INSERT INTO staff SELECT id, id / 3 FROM n",
      "i", rows);
  run_script(
      "WITH RECURSIVE chain(id, depth, path) AS (SELECT id, 0, id FROM staff WHERE manager = 0 UNION ALL "
      "SELECT s.id, depth + 1, path || '/' || s.id FROM staff s, chain WHERE s.manager = chain.id ORDER BY 2 DESC) "
      "SELECT depth, count(*), max(path) FROM chain GROUP BY depth ORDER BY depth");
}

static void collatz(int rows) {
  run("WITH RECURSIVE seeds(seed) AS (VALUES(1) UNION ALL SELECT seed + 1 FROM seeds WHERE seed < ?), "
      "walk(seed, n) AS (SELECT seed, seed FROM seeds UNION ALL "
      "SELECT seed, CASE n % 2 WHEN 0 THEN n / 2 ELSE 3 * n + 1 END FROM walk WHERE n > 1) "
      "SELECT count(*), max(n) FROM walk",
      "i", rows / 5);
}

static void primes(int rows) {
  run("WITH RECURSIVE n(n) AS (VALUES(2) UNION ALL SELECT n + 1 FROM n WHERE n < ?1), "
      "multiples(factor, n) AS (SELECT n, n * n FROM n WHERE n * n <= ?1 UNION ALL "
      "SELECT factor, n + factor FROM multiples WHERE n + factor <= ?1) "
      "SELECT count(*), sum(n) FROM (SELECT n FROM n EXCEPT SELECT n FROM multiples)",
      "i", rows * 2);
}

const Phase cte_set[] = {{"cte-tree", walk_tree}, {"cte-collatz", collatz}, {"cte-primes", primes}, {0}};
