#include "base/paged_array.h"

void
trace_paged_array_init(struct trace_paged_array *array, size_t record_bytes, size_t max_bytes,
    struct trace_diagnostics *diag)
{
	*array = (struct trace_paged_array){
		.record_bytes = record_bytes, .page_count = 4, .diag = diag
	};
	while (2 * array->page_count * TRACE_PAGE_RECORDS * record_bytes <= max_bytes)
		array->page_count *= 2;
	array->pages = trace_alloc_zeroed(array->page_count, sizeof(*array->pages));
}

void
trace_paged_array_load(struct trace_paged_array *array, struct trace_page *page, uint64_t number)
{
	size_t bytes = TRACE_PAGE_RECORDS * array->record_bytes;

	if (page->records == NULL)
		page->records = trace_alloc(bytes);
	if (page->is_dirty && !array->has_failed)
		array->has_failed = trace_spill_write(&array->file, page->records, bytes,
					page->number * bytes, array->diag) < 0;
	page->number = number;
	page->is_dirty = false;
	if (number * bytes < array->file.len && !array->has_failed)
		array->has_failed = trace_spill_read(&array->file, page->records, bytes,
					number * bytes, array->diag) < 0;
	if (number * bytes >= array->file.len || array->has_failed)
		memset(page->records, 0, bytes);
}

void
trace_paged_array_free(struct trace_paged_array *array)
{
	for (size_t i = 0; i < array->page_count; i++)
		free(array->pages[i].records);
	free(array->pages);
	trace_spill_close(&array->file);
}
