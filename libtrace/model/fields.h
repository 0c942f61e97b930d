/* The fields that users name in --fields, --by, --root and --name-by. */
#ifndef TRACE_MODEL_FIELDS_H
#define TRACE_MODEL_FIELDS_H

#include "base/diagnostics.h"
#include "model/cell.h"
#include "model/event.h"

enum trace_field_kind {
	TRACE_FIELD_TS,
	TRACE_FIELD_DUR,
	TRACE_FIELD_SELF,
	TRACE_FIELD_PID,
	TRACE_FIELD_TID,
	TRACE_FIELD_DEPTH,
	TRACE_FIELD_TYPE,
	TRACE_FIELD_CAT,
	TRACE_FIELD_NAME,
	TRACE_FIELD_ARGS,
	TRACE_FIELD_FLAGS,
	TRACE_FIELD_THREAD,
	TRACE_FIELD_PROCESS,
	TRACE_FIELD_CPU,
	TRACE_FIELD_INPUT,
	TRACE_FIELD_ID,
	TRACE_FIELD_TDUR,
	TRACE_FIELD_STACK,
	TRACE_FIELD_STACK_ID,
	TRACE_FIELD_PARENT_STACK_ID,
	TRACE_FIELD_FILE,
	TRACE_FIELD_LINE,
	TRACE_FIELD_COUNT,
	TRACE_FIELD_SELF_COUNT,
	TRACE_FIELD_ARG, /* args.KEY */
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

/* The needs (see stage.h) of a stage that reads these fields. */
unsigned trace_fields_needs(const struct trace_fields *fields);

/* A field of an event. Overwrites scratch. Flags are joined by commas, a stack by semicolons. */
struct trace_cell trace_field_get(
    const struct trace_field *field, const struct trace_event *event, struct trace_buf *scratch);

/* Whether the field is always a whole number, which can then be had without its text. */
bool trace_field_is_integer(const struct trace_field *field);

/* TRACE_NONE if the event has no value for it. */
int64_t trace_field_integer(const struct trace_field *field, const struct trace_event *event);

/* A typed value (see value.h) as a cell. Scratch must be empty. */
struct trace_cell trace_cell_of_value(struct trace_str value, struct trace_buf *scratch);

/* Writes the flags as a JSON array. */
void trace_flags_put_json(struct trace_buf *buf, unsigned flags);

#endif
