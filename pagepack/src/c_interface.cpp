#include "pagepack.h"
#include "pagepack_strategies.h"

namespace {

const pagepack::Strategy& fastest() { return pagepack::strategies().back(); }

}  // namespace

int pagepack_repair_fragmentation(void* page, int postgres_major) {
  return fastest().repair_fragmentation(page, postgres_major);
}

int pagepack_index_multi_delete(void* page, const uint16_t* items, int count, int postgres_major) {
  return fastest().index_multi_delete(page, items, count, postgres_major);
}

int pagepack_index_delete_no_compact(void* page, const uint16_t* items, int count, int postgres_major) {
  return fastest().index_delete_no_compact(page, items, count, postgres_major);
}

int pagepack_index_tuple_delete(void* page, uint16_t item, int postgres_major) {
  return fastest().index_tuple_delete(page, item, postgres_major);
}

int pagepack_index_tuple_delete_no_compact(void* page, uint16_t item, int postgres_major) {
  return fastest().index_tuple_delete_no_compact(page, item, postgres_major);
}

const char* pagepack_describe(int result) {
  switch (result) {
    case PAGEPACK_OK:
      return "success";
    case PAGEPACK_BAD_ARGUMENT:
      return "the page is null or not 8-byte aligned, or the item list is null or of negative length";
    case PAGEPACK_BAD_VERSION:
      return "not a major version of PostgreSQL (such as 9 or 15) that this strategy serves";
    case PAGEPACK_BAD_ITEM_NUMBERS:
      return "item numbers must ascend, from 1 to the number of items on the page";
    case PAGEPACK_BAD_HEADER:
      return "corrupt page: pd_lower, pd_upper and pd_special are out of order or misaligned";
    case PAGEPACK_TOO_MANY_ITEMS:
      return "corrupt page: too many line pointers";
    case PAGEPACK_BAD_LINE_POINTER:
      return "corrupt page: a tuple is missing, misaligned, or not between pd_upper and pd_special";
    case PAGEPACK_BAD_LENGTHS:
      return "corrupt page: the tuples add up to more than the page holds";
    case PAGEPACK_OVERLAP:
      return "corrupt page: tuples overlap";
    default:
      return "not a result of pagepack";
  }
}
