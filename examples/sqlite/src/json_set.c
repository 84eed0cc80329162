// JSON documents. The functions are built in from SQLite 3.38 on, and optional before.

#include "data.h"
#include "database.h"
#include "sets.h"

static void build_documents(int rows) {
  run_script("BEGIN; CREATE TABLE invoices(id INTEGER PRIMARY KEY, body TEXT)");
  for (int row = 0; row < rows / 2; ++row) {
    run("INSERT INTO invoices(body) VALUES(json_object('customer', json_object('number', ?1, 'address', ?2), "
        "'paid', json('false'), 'items', json_array(json_object('code', ?1 % 97, 'count', 2), "
        "json_object('code', ?1 % 89, 'count', 1, 'tags', json_array('fragile', 'gift')))))",
        "it", random_below(rows), address(row));
  }
  run_script("COMMIT");
}

static void query_documents(int rows) {
  run_script("CREATE INDEX invoices_customer ON invoices(json_extract(body, '$.customer.number'))");
  for (int query = 0; query < rows / 5; ++query) {
    run("SELECT json_extract(body, '$.items[1]') FROM invoices WHERE json_extract(body, '$.customer.number') = ? "
        "ORDER BY id",
        "i", random_below(rows));
  }
  run_script("SELECT type, count(*) FROM invoices, json_tree(body) GROUP BY type ORDER BY type");
}

static void edit_documents(int rows) {
  (void)rows;
  run_script(
      "UPDATE invoices SET body = json_set(json_remove(body, '$.items[0]'), '$.paid', json('true'), '$.batch', id / "
      "50);"
      "SELECT body FROM invoices ORDER BY id");
}

const Phase json_set[] = {
    {"json-build", build_documents}, {"json-query", query_documents}, {"json-edit", edit_documents}, {0}};
