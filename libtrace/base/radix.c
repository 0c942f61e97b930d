#include "base/radix.h"

#include <endian.h>

#include "base/memory.h"

enum {
	FEW_ITEMS = 48,
	MAX_DIGIT_BITS = 11,
	/* A text is ranked a piece at a time, with the length of the piece for the lowest byte. */
	PIECE_BYTES = 7,
};

static void
sort_by_insertion(struct trace_ranked *items, size_t count)
{
	for (size_t i = 1, at; i < count; i++) {
		struct trace_ranked item = items[i];

		for (at = i; at > 0 && items[at - 1].rank > item.rank; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

/* One counting pass, on the bits of the rank from shift on. */
static void
sort_by_digit(const struct trace_ranked *from, struct trace_ranked *to, size_t count,
    unsigned shift, unsigned bits)
{
	size_t starts[1 << MAX_DIGIT_BITS], total = 0;
	uint64_t mask = (1U << bits) - 1;

	memset(starts, 0, sizeof(starts[0]) << bits);
	for (size_t i = 0; i < count; i++)
		starts[from[i].rank >> shift & mask]++;
	for (size_t digit = 0; digit <= mask; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].rank >> shift & mask]++] = from[i];
}

void
trace_radix_sort(struct trace_ranked *items, size_t count)
{
	uint64_t unsorted_bits = 0;

	if (count <= FEW_ITEMS) {
		sort_by_insertion(items, count);
		return;
	}
	for (size_t i = 0; i < count; i++)
		unsorted_bits |= items[i].rank ^ items[0].rank;
	if (unsorted_bits == 0)
		return;

	struct trace_ranked *spare = trace_realloc(NULL, count, sizeof(*spare));
	struct trace_ranked *from = items, *to = spare;
	unsigned bits = count < 512 ? 6 : MAX_DIGIT_BITS;

	while (unsorted_bits != 0) {
		unsigned shift = (unsigned)__builtin_ctzll(unsorted_bits);
		struct trace_ranked *sorted = to;

		sort_by_digit(from, sorted, count, shift, bits);
		unsorted_bits &= ~(uint64_t)0 << shift << bits;
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	free(spare);
}

/* An item while its text is sorted. */
struct text {
	struct trace_str str;
	void *pointer; /* the item's own */
};

static struct trace_str
rest_of(const struct trace_ranked *piece, size_t offset)
{
	struct trace_str text = ((const struct text *)piece->pointer)->str;

	return text.len > offset ? trace_str_after(text, offset) : TRACE_STR("");
}

static uint64_t
rank_of_piece(struct trace_str text)
{
	uint64_t word = 0;

	if (text.len > PIECE_BYTES) {
		memcpy(&word, text.bytes, sizeof(word));
		return (be64toh(word) & ~(uint64_t)0xff) | (PIECE_BYTES + 1);
	}
	for (size_t i = 0; i < text.len; i++)
		word |= (uint64_t)(uint8_t)text.bytes[i] << (56 - 8 * i);
	return word | text.len;
}

/* Names of templates and paths often agree for hundreds of bytes. */
static size_t
count_shared_bytes(const struct trace_ranked *pieces, size_t count, size_t offset)
{
	struct trace_str shared = rest_of(&pieces[0], offset);

	for (size_t i = 1; i < count && shared.len > 0; i++)
		shared.len = trace_str_shared(shared, rest_of(&pieces[i], offset));
	return shared.len;
}

/* For texts that agree up to offset. Each gets for its rank the place of the first equal to it. */
static void
sort_from(struct trace_ranked *pieces, size_t count, size_t offset, size_t place)
{
	offset += count_shared_bytes(pieces, count, offset);
	for (size_t i = 0; i < count; i++)
		pieces[i].rank = rank_of_piece(rest_of(&pieces[i], offset));
	trace_radix_sort(pieces, count);
	for (size_t at = 0, ties; at < count; at += ties) {
		ties = trace_count_ties(pieces + at, count - at);
		if (ties > 1 && (pieces[at].rank & 0xff) > PIECE_BYTES) {
			sort_from(pieces + at, ties, offset + PIECE_BYTES, place + at);
			continue;
		}
		for (size_t i = 0; i < ties; i++)
			pieces[at + i].rank = place + at;
	}
}

void
trace_radix_sort_texts(
    struct trace_ranked *items, size_t count, trace_text_reader *text_of, const void *context)
{
	if (count < 2)
		return;

	struct text *texts = trace_realloc(NULL, count, sizeof(*texts));

	for (size_t i = 0; i < count; i++) {
		texts[i] = (struct text){ text_of(context, &items[i]), items[i].pointer };
		items[i].pointer = &texts[i];
	}
	sort_from(items, count, 0, 0);
	for (size_t i = 0; i < count; i++)
		items[i].pointer = ((const struct text *)items[i].pointer)->pointer;
	free(texts);
}
