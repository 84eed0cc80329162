// A workload of everyday SQL to count instructions on. It prints no timings, since printing other digits costs other
// instructions, and ends with a hash of all results, so that a faster SQLite can be shown to be a correct one too.

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <whittle.h>

#include "data.h"
#include "database.h"
#include "sets.h"

static const struct {
  const char* name;
  const Phase* phases;
} sets[] = {{"main", main_set}, {"cte", cte_set}, {"wide", wide_set}, {"float", float_set}, {"json", json_set}};
enum { set_count = sizeof sets / sizeof *sets, rows_per_size = 500, max_size = 10000 };

_Noreturn static void usage(int status) {
  fputs(
      "Usage: workload [--size N] [--set NAME]... [--memory] [--reuse]\n"
      "  --size N    1 to 10000; the default, 5, runs about 30,000 statements in the main set\n"
      "  --set NAME  main (the default), cte, wide, float, json or all\n"
      "  --memory    keep the database in memory rather than in a file under TMPDIR\n"
      "  --reuse     compile a repeated statement once rather than for every use\n",
      status == 0 ? stdout : stderr);
  exit(status);
}

static int parse_size(const char* text) {
  char* end = NULL;
  const long size = strtol(text, &end, 10);
  if (*end || size < 1 || size > max_size) usage(2);
  return (int)size;
}

// A bit for each set that `name` stands for.
static unsigned parse_set(const char* name) {
  if (strcmp(name, "all") == 0) return ~0U;
  for (int set = 0; set < set_count; ++set) {
    if (strcmp(name, sets[set].name) == 0) return 1U << set;
  }
  usage(2);
}

static void run_set(const Phase* phases, int size) {
  for (const Phase* phase = phases; phase->name; ++phase) {
    const long before = statements_run();
    restart_random();
    WHITTLE_REGION_BEGIN(phase->name);
    phase->run(size * rows_per_size);
    WHITTLE_REGION_END();
    printf("%-16s %8ld statements\n", phase->name, statements_run() - before);
  }
}

int main(int argc, char** argv) {
  static const struct option options[] = {{"size", required_argument, NULL, 'n'}, {"set", required_argument, NULL, 's'},
                                          {"memory", no_argument, NULL, 'm'},     {"reuse", no_argument, NULL, 'r'},
                                          {"help", no_argument, NULL, 'h'},       {0}};
  DatabaseOptions database = {0};
  int size = 5;
  unsigned chosen = 0;
  for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    switch (option) {
      case 'n':
        size = parse_size(optarg);
        break;
      case 's':
        chosen |= parse_set(optarg);
        break;
      case 'm':
        database.in_memory = true;
        break;
      case 'r':
        database.reuse_statements = true;
        break;
      default:
        usage(option == 'h' ? 0 : 2);
    }
  }
  if (optind < argc) usage(2);
  if (chosen == 0) chosen = parse_set("main");

  open_database(database);
  for (int set = 0; set < set_count; ++set) {
    if (chosen & (1U << set)) run_set(sets[set].phases, size);
  }
  close_database();
  printf("%ld statements, result hash %016" PRIx64 "\n", statements_run(), result_hash());
  return 0;
}
