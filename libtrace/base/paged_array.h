/*
 * An array of records that can be read and changed in any order, in bounded memory. Its pages wait
 * in a temporary file, so it is quick only for a caller that stays near where it was.
 */
#ifndef TRACE_BASE_PAGED_ARRAY_H
#define TRACE_BASE_PAGED_ARRAY_H

#include "base/spill_file.h"

enum { TRACE_PAGE_RECORDS = 256 };

struct trace_page {
	uint64_t number;
	char *records; /* NULL until it is used */
	bool is_dirty;
};

struct trace_paged_array {
	size_t record_bytes;
	struct trace_page *pages; /* by their numbers' low bits */
	size_t page_count;
	struct trace_spill_file file;
	struct trace_diagnostics *diag;
	bool has_failed; /* the diagnostics have the error, and records may read as zeros */
};

/* Every record starts as zeros. Borrows diag. */
void trace_paged_array_init(
    struct trace_paged_array *, size_t record_bytes, size_t max_bytes, struct trace_diagnostics *);
void trace_paged_array_free(struct trace_paged_array *array);

void trace_paged_array_load(
    struct trace_paged_array *array, struct trace_page *page, uint64_t number);

/* The record stays where it is only until the next call. */
static inline void *
trace_paged_array_at(struct trace_paged_array *array, uint64_t index, bool will_change)
{
	uint64_t number = index / TRACE_PAGE_RECORDS;
	struct trace_page *page = &array->pages[number & (array->page_count - 1)];

	if (TRACE_UNLIKELY(page->number != number || page->records == NULL))
		trace_paged_array_load(array, page, number);
	page->is_dirty |= will_change;
	return page->records + index % TRACE_PAGE_RECORDS * array->record_bytes;
}

#endif
