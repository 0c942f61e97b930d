#include "import/pprof/pprof.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/pprof/drop.h"
#include "import/pprof/types.h"

enum {
	MAX_TABLE_BYTES = 192 << 20,
	READ_BYTES = 128 << 10,
	CONVINCING_FIELDS = 64,
};

/* A ValueType holds two small numbers, where other formats have messages and strings. */
static bool
looks_like_type(struct trace_str message)
{
	struct trace_cursor fields = trace_cursor_of(message);

	for (struct trace_proto_field field; trace_proto_next(&fields, &field);) {
		if (field.number > PPROF_TYPE_UNIT || field.wire != TRACE_PROTO_VARINT)
			return false;
	}
	return !fields.failed;
}

static bool
looks_like_field(struct pprof_profile *profile, const struct trace_proto_field *field)
{
	if (field->number == PPROF_SAMPLE_TYPE || field->number == PPROF_PERIOD_TYPE) {
		if (field->wire != TRACE_PROTO_BYTES || !looks_like_type(field->bytes))
			return false;
	} else if (field->number > PPROF_STRING && field->number != PPROF_COMMENT) {
		return field->number <= PPROF_DOC_URL && field->wire == TRACE_PROTO_VARINT;
	}
	return trace_pprof_add_field(profile, field);
}

/* There is no magic number, and fields come in any order, so the first ones must all fit. */
bool
trace_pprof_recognise(struct trace_str head)
{
	struct pprof_profile profile = { 0 };
	struct trace_cursor fields = trace_cursor_of(head);
	struct trace_proto_field field;
	size_t count = 0;
	bool fits = true, has_message = false;

	for (; fits && count < CONVINCING_FIELDS && trace_proto_next(&fields, &field); count++) {
		fits = looks_like_field(&profile, &field);
		has_message |= field.wire == TRACE_PROTO_BYTES;
	}

	bool has_type = profile.type_count > 0 && profile.types[0].unit + profile.types[0].name > 0;

	trace_pprof_free(&profile);
	return fits && ((has_type && count > 1) || (has_message && count == CONVINCING_FIELDS));
}

/* What to do about the field at the start of rest, which could not be read. */
enum shortfall { NEEDS_MORE, IS_MALFORMED, IS_TOO_LONG };

static enum shortfall
shortfall_of(struct trace_str rest, size_t *want)
{
	struct trace_cursor cursor = trace_cursor_of(rest);
	uint64_t key = trace_cursor_varint(&cursor), len = trace_cursor_varint(&cursor);

	*want = 2 * TRACE_VARINT_MAX_BYTES;
	if (!cursor.failed && key >= 8 && key <= UINT32_MAX && (key & 7) == TRACE_PROTO_BYTES) {
		if (len > TRACE_MAX_EVENT_BYTES)
			return IS_TOO_LONG;
		*want += len;
	}
	return rest.len < *want ? NEEDS_MORE : IS_MALFORMED;
}

struct loader {
	struct trace_import *import;
	struct pprof_profile profile;
	struct trace_buf record;
	bool is_damaged;
};

static void
report(struct loader *loader, enum trace_count kind, uint64_t offset, const char *what)
{
	trace_damage(
	    loader->import->diag, kind, "%s:%" PRIu64 ": %s", loader->import->name, offset, what);
	loader->is_damaged = true;
}

static int
load_field(struct loader *loader, const struct trace_proto_field *field, uint64_t offset)
{
	struct trace_import *import = loader->import;
	struct pprof_profile *profile = &loader->profile;

	if (!trace_pprof_add_field(profile, field)) {
		report(loader, TRACE_COUNT_DAMAGED_BLOCKS, offset,
		    "skipped a malformed part of the profile");
		return 0;
	}
	if (field->number == PPROF_SAMPLE) {
		loader->record.len = 0;
		trace_buf_put_varint(&loader->record, offset);
		trace_buf_put_str(&loader->record, field->bytes);
		return trace_deferred_add(
		    &profile->samples, trace_buf_str(&loader->record), import->diag);
	}
	if (profile->type_count > PPROF_MAX_TYPES)
		return trace_fail(import->diag,
		    "%s:%" PRIu64 ": there are more sample types than the limit of %d",
		    import->name, offset, PPROF_MAX_TYPES);
	if (trace_pprof_bytes(profile) > MAX_TABLE_BYTES)
		return trace_fail(import->diag,
		    "%s:%" PRIu64 ": the names and locations take more than the limit of %d MiB",
		    import->name, offset, MAX_TABLE_BYTES >> 20);
	return 0;
}

/* Takes the whole fields at the start of *rest, which starts where the source is. */
static int
load_fields(struct loader *loader, struct trace_str *rest)
{
	struct trace_cursor fields = trace_cursor_of(*rest);
	uint64_t end = trace_source_offset(loader->import->source) + rest->len;

	for (struct trace_proto_field field; trace_proto_next(&fields, &field);) {
		if (load_field(loader, &field, end - rest->len) < 0)
			return -1;
		*rest = trace_str_between(fields.at, fields.end);
	}
	return 0;
}

static int
load(struct loader *loader)
{
	struct trace_source *source = loader->import->source;

	for (size_t want = 0;;) {
		struct trace_str ahead, rest;

		if (trace_source_peek(source, want + READ_BYTES, &ahead) < 0)
			return -1;
		rest = ahead;
		if (load_fields(loader, &rest) < 0)
			return -1;

		bool has_ended = ahead.len < want + READ_BYTES;
		enum shortfall shortfall = shortfall_of(rest, &want);

		trace_source_skip(source, ahead.len - rest.len);
		if (shortfall != NEEDS_MORE) {
			report(loader, TRACE_COUNT_DAMAGED_BLOCKS, trace_source_offset(source),
			    shortfall == IS_TOO_LONG
				? "skipped the rest: a field states a length of more than 64 MiB"
				: "skipped the rest: it is not protobuf");
			return 0;
		}
		if (has_ended && rest.len > 0)
			report(loader, TRACE_COUNT_CUT_INPUTS, trace_source_offset(source),
			    "the profile is cut short within a field");
		if (has_ended)
			return 0;
	}
}

static int
push_origin(struct trace_import *import, int64_t origin)
{
	struct trace_batch *batch = trace_batch_new(1);

	trace_batch_add_control(batch, TRACE_CONTROL_INPUT_END, TRACE_NONE)->origin = origin;
	return trace_import_push(import, batch);
}

static int
push_profile(struct loader *loader)
{
	struct trace_import *import = loader->import;
	struct pprof_profile *profile = &loader->profile;

	trace_pprof_resolve(profile);
	if (!trace_pprof_mark_dropped(profile))
		trace_note(import->diag,
		    "%s: all frames are kept, because drop_frames or keep_frames is too complex",
		    import->name);
	if (profile->samples.count > 0 && trace_pprof_push_types(import, profile) < 0)
		return -1;
	if (!loader->is_damaged &&
	    (profile->is_incomplete || (profile->type_count == 0 && profile->samples.count > 0)))
		report(loader, TRACE_COUNT_CUT_INPUTS, trace_source_offset(import->source),
		    "the profile ends without some of its strings, functions or sample types");
	return profile->start_ns > 0 ? push_origin(import, profile->start_ns) : 0;
}

int
trace_pprof_read(struct trace_import *import)
{
	struct loader loader = { .import = import };
	int status = load(&loader) < 0 ? -1 : push_profile(&loader);

	trace_pprof_free(&loader.profile);
	trace_buf_free(&loader.record);
	return status;
}
