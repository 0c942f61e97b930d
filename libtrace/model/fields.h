/* The fields that users name in --fields, --by, --root and --name-by. */
#ifndef TRACE_MODEL_FIELDS_H
#define TRACE_MODEL_FIELDS_H

#include "base/diagnostics.h"
#include "model/cell.h"
#include "model/event.h"

/* The parts of an event that a field is read from, so that a caller knows what it may remember. */
enum trace_field_basis {
	TRACE_BASIS_NAME = 1 << 0,   /* the label's name and category */
	TRACE_BASIS_SOURCE = 1 << 1, /* the rest of the label */
	TRACE_BASIS_TRACK = 1 << 2,
	TRACE_BASIS_STACK = 1 << 3,
	TRACE_BASIS_ARGS = 1 << 4,
	TRACE_BASIS_KIND = 1 << 5,  /* the type, flags and depth */
	TRACE_BASIS_EVENT = 1 << 6, /* anything else, which differs from one event to the next */
};

/*
 * The one table of fields: the kind, the name, the basis and the need. A name that ends in a full
 * stop takes a key after it. A new field is a row here, and a case in trace_field_read().
 */
#define TRACE_FIELD_TABLE(ROW) \
	ROW(TS, "ts", EVENT, 0) \
	ROW(DUR, "dur", EVENT, 0) \
	ROW(SELF, "self", EVENT, 0) \
	ROW(PID, "pid", TRACK, 0) \
	ROW(TID, "tid", TRACK, 0) \
	ROW(DEPTH, "depth", KIND, 0) \
	ROW(TYPE, "type", KIND, 0) \
	ROW(CAT, "cat", NAME, 0) \
	ROW(NAME, "name", NAME, 0) \
	ROW(ARGS, "args", ARGS, 0) \
	ROW(FLAGS, "flags", KIND, 0) \
	ROW(THREAD, "thread", TRACK, TRACE_NEED_NAMES) \
	ROW(PROCESS, "process", TRACK, TRACE_NEED_NAMES) \
	ROW(TRACK, "track", TRACK, 0) \
	ROW(CPU, "cpu", TRACK, 0) \
	ROW(INPUT, "input", TRACK, 0) \
	ROW(ID, "id", EVENT, 0) \
	ROW(TDUR, "tdur", EVENT, 0) \
	ROW(SLICE_ID, "slice_id", EVENT, 0) \
	ROW(PARENT_ID, "parent_id", EVENT, 0) \
	ROW(PARENT, "parent", STACK, 0) \
	ROW(STACK, "stack", STACK, 0) \
	ROW(STACK_ID, "stack_id", STACK, 0) \
	ROW(PARENT_STACK_ID, "parent_stack_id", STACK, 0) \
	ROW(FILE, "file", SOURCE, 0) \
	ROW(LINE, "line", SOURCE, 0) \
	ROW(COUNT, "count", EVENT, 0) \
	ROW(SELF_COUNT, "self_count", EVENT, 0) \
	ROW(RANK, "rank", TRACK, TRACE_NEED_NAMES) \
	ROW(GPU, "gpu", NAME, 0) \
	ROW(STEP, "step", EVENT, 0) \
	ROW(DELAY, "delay", EVENT, 0) \
	ROW(ANCESTOR, "ancestor.", STACK, 0) \
	ROW(ARG, "args.", ARGS, 0)

enum trace_field_kind {
#define KIND_OF(kind, name, basis, needs) TRACE_FIELD_##kind,
	TRACE_FIELD_TABLE(KIND_OF)
#undef KIND_OF
};

struct trace_field {
	enum trace_field_kind kind;
	struct trace_str name; /* as the user wrote it */
};

struct trace_fields {
	struct trace_field *items;
	size_t count, capacity;
};

/*
 * Adds the fields of a list such as "name,args.detail", which it borrows. -1 for an unknown one,
 * with a message that shows the right form. Release them with free(fields->items).
 */
int trace_fields_parse(struct trace_fields *, const char *list, struct trace_diagnostics *diag);

/* The same for one field. */
int trace_field_parse(
    struct trace_field *field, struct trace_str name, struct trace_diagnostics *diag);

/* The needs (see needs.h) of a stage that reads these fields. */
unsigned trace_fields_needs(const struct trace_fields *fields);

enum trace_field_basis trace_field_basis(const struct trace_field *field);
unsigned trace_fields_bases(const struct trace_fields *fields);

/* A field of an event. Overwrites scratch. Flags are joined by commas, a stack by semicolons. */
struct trace_cell trace_field_read(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch);

/* The same, but a whole number comes as text too. */
struct trace_cell trace_field_get(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch);

/* A typed value (see value.h) as a cell. Scratch must be empty. */
struct trace_cell trace_cell_of_value(struct trace_str value, struct trace_buf *scratch);

/* Writes the flags as a JSON array. */
void trace_flags_put_json(struct trace_buf *buf, unsigned flags);

#endif
