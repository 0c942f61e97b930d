#include "symbols/table.h"

#include "base/heap.h"
#include "base/radix.h"
#include "base/search.h"
#include "symbols/demangle.h"

enum {
	MAX_UNSIZED_BYTES = 1 << 20, /* how far a symbol without a size may reach */
	MAX_NESTED = 32,             /* how many symbols to look back for an enclosing one */
};

void
trace_symbol_table_add(struct trace_symbol_table *table, uint64_t start, uint64_t size,
    struct trace_str name, enum trace_binding binding)
{
	size_t count = table->symbols.count;

	if (name.len == 0)
		return;
	table->is_sorted = !table->last_wins &&
	    (count == 0 || (table->is_sorted && table->symbols.items[count - 1].start <= start));
	*TRACE_PUSH(table->symbols) = (struct trace_symbol){ start, size, table->names.len,
		(uint32_t)name.len, binding, NULL };
	trace_buf_put_str(&table->names, name);
}

static struct trace_str
name_of(const struct trace_symbol_table *table, const struct trace_symbol *symbol)
{
	return (struct trace_str){ table->names.bytes + symbol->name_at, symbol->name_len };
}

/* Those that start together keep the order in which they came. */
static void
sort_symbols(struct trace_symbol_table *table)
{
	size_t count = table->symbols.count;
	struct trace_symbol *unsorted = table->symbols.items;
	struct trace_ranked *order = trace_realloc(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct trace_ranked){ unsorted[i].start, .index = i };
	trace_radix_sort(order, count);
	table->symbols.items = trace_realloc(NULL, count, sizeof(*unsorted));
	table->symbols.capacity = count;
	for (size_t i = 0; i < count; i++)
		table->symbols.items[i] = unsorted[order[i].index];
	free(order);
	free(unsorted);
}

static uint64_t
end_of(const struct trace_symbol *symbol)
{
	return symbol->start + TRACE_MIN(symbol->size, UINT64_MAX - symbol->start);
}

/*
 * Cuts sorted symbols into pieces that do not overlap, each under the newest symbol that covers it.
 * It sweeps upward, with a heap of the symbols that have started, the newest on top.
 */
static void
keep_newest_pieces(struct trace_symbol_table *table)
{
	struct trace_symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count, next = 0;
	struct trace_heap started = { 0 };

	table->symbols.items = NULL;
	table->symbols.count = table->symbols.capacity = 0;
	for (uint64_t at = 0; next < count || started.count > 0;) {
		if (started.count == 0)
			at = symbols[next].start;
		/* Names are stored in the order in which the symbols came. */
		for (; next < count && symbols[next].start == at; next++)
			trace_heap_push(&started,
			    (struct trace_heap_item){
				-(int64_t)symbols[next].name_at, 0, &symbols[next] });

		struct trace_symbol piece = *(struct trace_symbol *)started.items[0].pointer;
		uint64_t end = end_of(&piece);

		if (end <= at) {
			trace_heap_pop(&started);
			continue;
		}
		piece.start = at;
		at = next < count ? TRACE_MIN(end, symbols[next].start) : end;
		piece.size = at - piece.start;
		*TRACE_PUSH(table->symbols) = piece;
	}
	free(started.items);
	free(symbols);
}

/* perf's choice among aliases: by binding, then fewer leading underscores, then length. */
static uint64_t
merit_of(const struct trace_symbol *symbol, struct trace_str demangled)
{
	uint64_t underscores = 0;

	while (underscores < TRACE_MIN(demangled.len, UINT8_MAX) &&
	    demangled.bytes[underscores] == '_')
		underscores++;
	return (uint64_t)symbol->binding << 56 | (UINT8_MAX - underscores) << 48 | demangled.len;
}

void
trace_symbol_table_put_name(
    const struct trace_symbol_table *table, const struct trace_symbol *found, struct trace_buf *buf)
{
	const struct trace_symbol *symbols = table->symbols.items, *best = found;
	size_t index = (size_t)(found - symbols), len = buf->len;
	bool has_aliases = found->size > 0 && index > 0 && symbols[index - 1].start == found->start;
	uint64_t best_merit = 0;

	for (size_t i = index + 1; has_aliases && i-- > 0 && symbols[i].start == found->start;) {
		if (symbols[i].size < found->size)
			continue;
		trace_buf_put_demangled(buf, name_of(table, &symbols[i]));

		uint64_t merit = merit_of(&symbols[i], trace_str_after(trace_buf_str(buf), len));

		if (merit >= best_merit) {
			best = &symbols[i];
			best_merit = merit;
		}
		buf->len = len;
	}
	trace_buf_put_demangled(buf, name_of(table, best));
}

void
trace_symbol_table_sort(struct trace_symbol_table *table)
{
	if (!table->is_sorted && table->symbols.count > 0) {
		sort_symbols(table);
		if (table->last_wins)
			keep_newest_pieces(table);
	}
	table->is_sorted = true;
}

struct trace_symbol *
trace_symbol_table_find(struct trace_symbol_table *table, uint64_t address)
{
	trace_symbol_table_sort(table);

	struct trace_symbol *symbols = table->symbols.items;
	size_t count = TRACE_COUNT_UP_TO(symbols, table->symbols.count, start, address);

	if (symbols == NULL)
		return NULL;
	for (size_t i = count; i-- > 0 && count - i <= MAX_NESTED;) {
		if (address - symbols[i].start < symbols[i].size)
			return &symbols[i];
	}
	/* A symbol without a size may be a mere label, so it counts only outside all others. */
	if (count == 0 || symbols[count - 1].size > 0 ||
	    address - symbols[count - 1].start >= MAX_UNSIZED_BYTES)
		return NULL;
	return &symbols[count - 1];
}

uint64_t
trace_symbol_table_address(const struct trace_symbol_table *table, struct trace_str name)
{
	for (size_t i = 0; i < table->symbols.count; i++) {
		if (trace_str_equal(name_of(table, &table->symbols.items[i]), name))
			return table->symbols.items[i].start;
	}
	return 0;
}

void
trace_symbol_table_free(struct trace_symbol_table *table)
{
	free(table->symbols.items);
	trace_buf_free(&table->names);
	*table = (struct trace_symbol_table){ 0 };
}
