#include "symbols/cfi.h"

#include <errno.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/rules.h"

enum {
	CODE_BYTES_PER_BUCKET = 256,
	MIN_BUCKETS = 1 << 6,
	MAX_BUCKETS = 1 << 20,
};

/* It never changes once it is in a bucket. */
struct cached_rule {
	const struct cached_rule *next;
	uint64_t offset;
	struct trace_rule rule;
};

struct trace_cfi {
	const struct trace_mapped_file *file;

	/*
	 * libdw takes microseconds to work out a rule, so each is kept. The table never grows and
	 * its chains only gain a new head, so finding a rule takes no lock.
	 */
	_Atomic(const struct cached_rule *) *buckets;
	size_t bucket_mask;
	uint16_t machine;    /* EM_NONE if the file is unusable */
	atomic_bool is_open; /* publishes the three above */

	pthread_mutex_t lock; /* guards the rest, since libdw and libelf are not thread-safe */
	struct trace_arena *arena;
	struct trace_rules *rules;
};

static const struct trace_rule unknown_rule = { .kind = TRACE_RULE_UNKNOWN };

struct trace_cfi *
trace_cfi_new(const struct trace_mapped_file *file)
{
	struct trace_cfi *cfi = TRACE_NEW(struct trace_cfi);

	cfi->file = file;
	pthread_mutex_init(&cfi->lock, NULL);
	return cfi;
}

void
trace_cfi_free(struct trace_cfi *cfi)
{
	if (cfi == NULL)
		return;
	trace_rules_free(cfi->rules);
	trace_arena_release(cfi->arena);
	pthread_mutex_destroy(&cfi->lock);
	free((void *)cfi->buckets);
	free(cfi);
}

static void
open_rules(struct trace_cfi *cfi)
{
	uint64_t code_bytes;
	size_t count = MIN_BUCKETS;

	cfi->rules = trace_rules_open(cfi->file, &cfi->machine, &code_bytes);
	if (cfi->rules == NULL)
		return;
	while (count < MAX_BUCKETS && count * CODE_BYTES_PER_BUCKET < code_bytes)
		count *= 2;
	cfi->buckets = trace_alloc_zeroed(count, sizeof(*cfi->buckets));
	cfi->bucket_mask = count - 1;
	cfi->arena = trace_arena_new(0);
}

static void
open_once(struct trace_cfi *cfi)
{
	if (atomic_load_explicit(&cfi->is_open, memory_order_acquire))
		return;
	pthread_mutex_lock(&cfi->lock);
	if (!atomic_load_explicit(&cfi->is_open, memory_order_relaxed))
		open_rules(cfi);
	atomic_store_explicit(&cfi->is_open, true, memory_order_release);
	pthread_mutex_unlock(&cfi->lock);
}

static const struct cached_rule *
find_in_chain(const struct cached_rule *cached, uint64_t offset)
{
	while (cached != NULL && cached->offset != offset)
		cached = cached->next;
	return cached;
}

static const struct cached_rule *
add_rule(struct trace_cfi *cfi, _Atomic(const struct cached_rule *) *bucket, uint64_t offset)
{
	pthread_mutex_lock(&cfi->lock);

	const struct cached_rule *head = atomic_load_explicit(bucket, memory_order_relaxed);
	const struct cached_rule *cached = find_in_chain(head, offset);

	if (cached == NULL) {
		struct cached_rule *added = trace_arena_alloc(cfi->arena, sizeof(*added));

		errno = 0;
		*added = (struct cached_rule){ head, offset, trace_rules_at(cfi->rules, offset) };
		trace_check_library_memory();
		atomic_store_explicit(bucket, added, memory_order_release);
		cached = added;
	}
	pthread_mutex_unlock(&cfi->lock);
	return cached;
}

const struct trace_rule *
trace_cfi_rule(struct trace_cfi *cfi, const struct trace_processor *processor, uint64_t offset)
{
	open_once(cfi);
	if (cfi->machine != processor->machine)
		return &unknown_rule;

	_Atomic(const struct cached_rule *) *bucket =
	    &cfi->buckets[trace_hash_mix(0, offset) & cfi->bucket_mask];
	const struct cached_rule *cached =
	    find_in_chain(atomic_load_explicit(bucket, memory_order_acquire), offset);

	return &(cached != NULL ? cached : add_rule(cfi, bucket, offset))->rule;
}

bool
trace_cfi_function_start(struct trace_cfi *cfi, uint64_t offset, uint64_t *address)
{
	open_once(cfi);
	pthread_mutex_lock(&cfi->lock);

	bool found = cfi->rules != NULL && trace_rules_function_start(cfi->rules, offset, address);

	pthread_mutex_unlock(&cfi->lock);
	return found;
}
