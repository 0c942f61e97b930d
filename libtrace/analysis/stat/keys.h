/* Groups events by the fields of --by, and keeps a row of the caller's for each key. */
#ifndef TRACE_ANALYSIS_STAT_KEYS_H
#define TRACE_ANALYSIS_STAT_KEYS_H

#include "analysis/naming/naming.h"
#include "base/map.h"
#include "base/varint.h"
#include "model/batch.h"

/* All zeros groups by name. */
struct trace_key_opts {
	const char *by;
	struct trace_naming_opts naming;
};

/* The first member of a row. */
struct trace_key {
	uint64_t hash;
	/* The cells follow the row: for each field a trace_cell_kind and a sized text. */
	uint32_t cells_at, cells_len;
};

struct trace_keys {
	struct trace_fields fields;
	TRACE_ARRAY(struct trace_key *) rows; /* as they came, until they are sorted */

	size_t row_bytes;
	char *by;
	struct trace_naming *naming;
	bool is_renamed;
	unsigned parts; /* of an event, that the key depends on */
	struct trace_arena *arena;
	struct trace_map by_hash;
	struct trace_recent_key *recent;
	struct trace_buf cells, scratch, simple;
	uint64_t hash; /* of the texts of those cells, so that "52" and 52 agree */
};

/* Borrows opts->naming. Even after -1, for an unknown field, keys must be freed. */
int trace_keys_init(struct trace_keys *keys, const struct trace_key_opts *opts, size_t row_bytes,
    struct trace_diagnostics *diag);
void trace_keys_free(struct trace_keys *keys);

/* The needs (see stage.h) of a stage that groups with it. */
unsigned trace_keys_needs(const struct trace_keys *keys);

bool trace_keys_have(const struct trace_keys *keys, enum trace_field_kind kind);

/* Whether events of one key always have one name. */
bool trace_keys_hold_names(const struct trace_keys *keys);

/* The row of the event's key. A new one is zeros past its key. Rows never move. */
void *trace_keys_row(struct trace_keys *keys, const struct trace_event *event);

/* Equal for samples whose frames have the same keys; 0 if that cannot be told at a glance. */
uint64_t trace_keys_hash_frames(const struct trace_keys *keys, const struct trace_event *sample);

/* The row of a key that is given cell by cell, in the order of the fields. */
void trace_keys_put_cell(struct trace_keys *, const struct trace_field *, struct trace_cell cell);
void *trace_keys_row_of_cells(struct trace_keys *keys);

/* The row of a key from another table with the same fields. */
void *trace_keys_row_like(struct trace_keys *keys, const struct trace_key *key);

/* For a loop over a batch: starts loading, in steps, the places of later events' names. */
void trace_keys_prefetch(const struct trace_keys *, const struct trace_batch *batch, size_t index);

enum { TRACE_ROWS_AHEAD = 16 };

/* Starts loading a row and the start of its cells. */
static inline void
trace_key_prefetch(const struct trace_keys *keys, const struct trace_key *key)
{
	for (size_t at = 0; at < keys->row_bytes + 128; at += 64)
		__builtin_prefetch((const char *)key + at);
}

/* A row, for a loop over all of them. Once sorted they lie far apart, so it loads a later one. */
static inline void *
trace_keys_visit(const struct trace_keys *keys, size_t index)
{
	if (index + TRACE_ROWS_AHEAD < keys->rows.count)
		trace_key_prefetch(keys, keys->rows.items[index + TRACE_ROWS_AHEAD]);
	return keys->rows.items[index];
}

/* What a table calls the field: its name, unless that is the name of a figure too. */
struct trace_str trace_key_heading(const struct trace_field *field);

struct trace_str trace_key_cells(const struct trace_key *key); /* all of them, as they are stored */
struct trace_cell trace_key_cell(const struct trace_key *key, size_t index);

/* Writes the cells with spaces between them, for a message. */
void trace_key_put(struct trace_buf *buf, const struct trace_key *key);

typedef int64_t trace_ranker(void *context, int column, const void *row);

/* Orders the rows by their ranks, largest first, then by key. No row can be looked up after. */
void trace_keys_sort(struct trace_keys *keys, trace_ranker *rank, void *context, int column);

/* Orders them by the field with this heading, and numbers by their values. False if none has it. */
bool trace_keys_sort_by_field(struct trace_keys *keys, const char *heading);

#endif
