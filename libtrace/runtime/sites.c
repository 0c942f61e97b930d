/*
 * Copies the strings of a site to shared memory, where they outlive the process.
 * Equal sites share an entry, so a program run a million times adds its own once.
 */
#include <string.h>
#include <sys/mman.h>

#include "runtime/runtime.h"

enum { STRINGS = 3 };

struct content {
	const char *strings[STRINGS];
	size_t sizes[STRINGS];
	uint32_t text_size, line, important;
};

size_t
trace_rt_text_size(const char *text)
{
	size_t size = strnlen(text, RING_MAX_TEXT + 1);

	if (size <= RING_MAX_TEXT)
		return size;
	trace_rt_count(RING_CUT);
	for (size = RING_MAX_TEXT; size > RING_MAX_TEXT - 3 && (text[size] & 0xc0) == 0x80;)
		size--;
	return size;
}

/* FNV-1a: libc has no hash, and this runs once for each site. */
static uint32_t
hash_content(const struct content *content)
{
	uint32_t hash = 2166136261U ^ content->line;

	for (int i = 0; i < STRINGS; i++) {
		for (size_t at = 0; at < content->sizes[i]; at++)
			hash = (hash ^ (uint8_t)content->strings[i][at]) * 16777619U;
	}
	return hash ^ hash >> 16;
}

/* The address of a site or its text, given its offset in the file. NULL if it cannot be mapped. */
static void *
address_of(size_t offset)
{
	_Atomic(char *) *shared = &trace_rt_process->windows[offset / WINDOW_STEP];
	char *window = atomic_load(shared);

	if (window == NULL) {
		char *ours = trace_rt_map(offset - offset % WINDOW_STEP, WINDOW_SIZE);

		if (ours == NULL)
			return NULL;
		if (atomic_compare_exchange_strong(shared, &window, ours))
			window = ours;
		else
			munmap(ours, WINDOW_SIZE);
	}
	return window + offset % WINDOW_STEP;
}

static bool
holds(struct ring_site site, const struct content *content)
{
	if (site.text_size != content->text_size || site.line != content->line ||
	    site.important != content->important || site.text > RING_SITE_TEXT - site.text_size)
		return false;

	const char *text = address_of(ring_text_offset(site.text));

	if (text == NULL)
		return false;
	for (int i = 0; i < STRINGS; i++) {
		size_t size = content->sizes[i];

		if (memcmp(text, content->strings[i], size) != 0 || text[size] != '\0')
			return false;
		text += size + 1;
	}
	return true;
}

static uint32_t
find(uint32_t first, const struct content *content)
{
	for (uint32_t id = first, above = RING_SITES; id != 0 && id < above;) {
		const struct ring_site *site = address_of(ring_site_offset(id));

		if (site == NULL)
			break;
		if (holds(*site, content))
			return id;
		above = id;
		id = site->next;
	}
	return 0;
}

/* A process that could not map a window adds no more, or each of its events would use up a site. */
static uint32_t
add(struct ring_arena *arena, uint32_t next, const struct content *content)
{
	if (atomic_load(&trace_rt_process->has_failed_to_map) ||
	    atomic_load(&arena->sites_used) >= RING_SITES - 1 ||
	    atomic_load(&arena->site_text_used) >= RING_SITE_TEXT)
		return 0;

	uint32_t id = atomic_fetch_add(&arena->sites_used, 1) + 1;
	uint32_t offset = atomic_fetch_add(&arena->site_text_used, content->text_size);
	if (id >= RING_SITES || offset > RING_SITE_TEXT - content->text_size)
		return 0;

	struct ring_site *site = address_of(ring_site_offset(id));
	char *text = address_of(ring_text_offset(offset));

	if (site == NULL || text == NULL)
		return 0;
	for (int i = 0; i < STRINGS; i++) {
		text = mempcpy(text, content->strings[i], content->sizes[i]);
		*text++ = '\0';
	}
	*site = (struct ring_site){
		.next = next,
		.text = offset,
		.text_size = content->text_size,
		.line = content->line,
		.important = content->important,
	};
	return id;
}

uint32_t
trace_rt_site(const char *name, const char *cat, const char *file, uint32_t line, bool important)
{
	struct content content = { { name, cat, file }, .line = line, .important = important };
	struct ring_arena *arena = trace_rt_arena();

	for (int i = 0; i < STRINGS; i++) {
		if (content.strings[i] == NULL)
			content.strings[i] = "";
		content.sizes[i] = trace_rt_text_size(content.strings[i]);
		content.text_size += (uint32_t)content.sizes[i] + 1;
	}

	_Atomic uint32_t *bucket = &arena->buckets[hash_content(&content) % RING_SITE_BUCKETS];
	uint32_t first = atomic_load(bucket);
	uint32_t id = find(first, &content);
	if (id == 0) {
		id = add(arena, first, &content);
		/* The loser of a race keeps its entry to itself, which is harmless. */
		if (id != 0)
			atomic_compare_exchange_strong(bucket, &first, id);
	}
	return id;
}
