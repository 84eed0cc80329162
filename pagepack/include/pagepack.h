/* PostgreSQL's page compaction: the same 8192 bytes as the server's own functions give, sooner.
 *
 * A page is 8192 bytes, 8-byte aligned. Items count from 1, and lists of them strictly ascend. `postgres_major` names
 * the server whose output is wanted: 9 (for 9.5 and 9.6), 10, 11 and so on.
 *
 * Each operation returns PAGEPACK_OK or an error, after which the page is untouched. None allocates, reads or writes
 * outside the page, or keeps state, so threads may work on different pages at once.
 */
#ifndef PAGEPACK_H
#define PAGEPACK_H

#include <stdint.h>

#define PAGEPACK_API __attribute__((visibility("default")))
#define PAGEPACK_PAGE_SIZE 8192

#ifdef __cplusplus
extern "C" {
#endif

enum pagepack_result {
  PAGEPACK_OK = 0,
  PAGEPACK_BAD_ARGUMENT = 1,     /* a null or misaligned page, a null list or a negative count */
  PAGEPACK_BAD_VERSION = 2,      /* not a major version, or one whose layout the chosen strategy cannot give */
  PAGEPACK_BAD_ITEM_NUMBERS = 3, /* out of range, repeated or not ascending */
  PAGEPACK_BAD_HEADER = 4,       /* pd_lower, pd_upper and pd_special are out of order or misaligned */
  PAGEPACK_TOO_MANY_ITEMS = 5,   /* more line pointers than a page of this kind can have */
  PAGEPACK_BAD_LINE_POINTER = 6, /* a tuple is misaligned, not wholly between pd_upper and pd_special, or missing */
  PAGEPACK_BAD_LENGTHS = 7,      /* the tuples add up to more than the page holds */
  PAGEPACK_OVERLAP = 8           /* two tuples share bytes */
};

/* PageRepairFragmentation: packs a heap page's tuples. Items keep their numbers. */
PAGEPACK_API int pagepack_repair_fragmentation(void* page, int postgres_major);

/* PageIndexMultiDelete: deletes items, renumbers the rest and packs them. */
PAGEPACK_API int pagepack_index_multi_delete(void* page, const uint16_t* items, int count, int postgres_major);

/* PageIndexDeleteNoCompact, which 9.5 had: deletes items and packs the rest, which keep their numbers. */
PAGEPACK_API int pagepack_index_delete_no_compact(void* page, const uint16_t* items, int count, int postgres_major);

/* PageIndexTupleDelete: deletes one item, renumbers the later ones and slides the data below it up. */
PAGEPACK_API int pagepack_index_tuple_delete(void* page, uint16_t item, int postgres_major);

/* PageIndexTupleDeleteNoCompact: the same, but the other items keep their numbers. */
PAGEPACK_API int pagepack_index_tuple_delete_no_compact(void* page, uint16_t item, int postgres_major);

/* A result in words, fit for an error message. Never null. */
PAGEPACK_API const char* pagepack_describe(int result);

#ifdef __cplusplus
}
#endif

#endif
