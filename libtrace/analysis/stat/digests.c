#include "analysis/stat/digests.h"

enum { PIECE_BYTES = 4 << 20 };

/* With its cells, and padded so that the next is aligned. */
static size_t
bytes_of(const struct trace_digest *digest)
{
	return sizeof(*digest) + trace_arena_rounded(digest->key.cells_len);
}

int
trace_digests_add(struct trace_digests *digests, struct trace_digest digest,
    const struct trace_key *key, struct trace_diagnostics *diag)
{
	static const char padding[sizeof(double)];
	struct trace_buf *latest = &digests->latest;

	digest.key = (struct trace_key){ key->hash, sizeof(digest), key->cells_len };
	trace_buf_put(latest, &digest, sizeof(digest));
	trace_buf_put_str(latest, trace_key_cells(key));
	trace_buf_put(latest, padding, bytes_of(&digest) - sizeof(digest) - key->cells_len);
	if (latest->len < PIECE_BYTES)
		return 0;

	size_t len = *TRACE_PUSH(digests->lengths) = latest->len;

	latest->len = 0;
	return trace_spill_append(&digests->file, latest->bytes, len, diag);
}

int
trace_digests_replay(struct trace_digests *digests,
    void (*take)(void *context, const struct trace_digest *), void *context,
    struct trace_diagnostics *diag)
{
	struct trace_buf stored = { 0 };
	uint64_t offset = 0;
	int status = 0;

	for (size_t i = 0; i <= digests->lengths.count && status == 0; i++) {
		struct trace_str piece = trace_buf_str(&digests->latest);

		if (i < digests->lengths.count) {
			piece.len = digests->lengths.items[i];
			piece.bytes = trace_buf_room(&stored, piece.len);
			status =
			    trace_spill_read(&digests->file, stored.bytes, piece.len, offset, diag);
			offset += piece.len;
		}
		for (size_t at = 0; status == 0 && at < piece.len;) {
			const struct trace_digest *digest = (const void *)(piece.bytes + at);

			take(context, digest);
			at += bytes_of(digest);
		}
	}
	trace_buf_free(&stored);
	return status;
}

void
trace_digests_free(struct trace_digests *digests)
{
	trace_buf_free(&digests->latest);
	trace_spill_close(&digests->file);
	free(digests->lengths.items);
}
