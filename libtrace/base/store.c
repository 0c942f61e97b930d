#include "base/store.h"

enum { MIN_PAGE_BYTES = 1024, MAX_PAGE_BYTES = 64 << 10 };

/* Heads a page, or names a kept store. */
struct trace_store_link {
	struct trace_store_link *next;
	struct trace_store *store;
};

struct trace_store *
trace_store_new(size_t first_bytes)
{
	struct trace_store *store = trace_alloc(sizeof(*store) + first_bytes);

	*store = (struct trace_store){ .at = (char *)(store + 1),
		.end = (char *)(store + 1) + first_bytes,
		.bytes = sizeof(*store) + first_bytes,
		.references = 1 };
	return store;
}

void
trace_store_grow(struct trace_store *store, size_t bytes)
{
	size_t usual = TRACE_MIN(TRACE_MAX(4 * store->bytes, MIN_PAGE_BYTES), MAX_PAGE_BYTES);
	size_t size = TRACE_MAX(bytes, usual);
	struct trace_store_link *page = trace_alloc(sizeof(*page) + size);

	page->next = store->pages;
	store->pages = page;
	store->at = (char *)(page + 1);
	store->end = store->at + size;
	store->bytes += size;
}

struct trace_store *
trace_store_retain(struct trace_store *store)
{
	atomic_fetch_add_explicit(&store->references, 1, memory_order_relaxed);
	return store;
}

void
trace_store_keep(struct trace_store *store, struct trace_store *other)
{
	if (other == store || (store->kept != NULL && store->kept->store == other))
		return;

	struct trace_store_link *link = trace_store_alloc(store, sizeof(*link));

	*link = (struct trace_store_link){ store->kept, trace_store_retain(other) };
	store->kept = link;
}

/* Drops a reference; the last one puts the store on the list of the dead. */
static struct trace_store *
drop(struct trace_store *store, struct trace_store *dead)
{
	if (atomic_fetch_sub_explicit(&store->references, 1, memory_order_acq_rel) > 1)
		return dead;
	store->next_dead = dead;
	return store;
}

/* A loop, since a chain of kept stores can be as long as a stack is deep. */
void
trace_store_release(struct trace_store *store)
{
	for (struct trace_store *dead = store != NULL ? drop(store, NULL) : NULL; dead != NULL;) {
		store = dead;
		dead = store->next_dead;
		for (struct trace_store_link *link = store->kept; link != NULL; link = link->next)
			dead = drop(link->store, dead);
		while (store->pages != NULL) {
			struct trace_store_link *page = store->pages;

			store->pages = page->next;
			free(page);
		}
		free(store);
	}
}
