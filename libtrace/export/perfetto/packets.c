/* Packets of one sequence, with their interned data and their exact fields. */
#include "export/perfetto/writer.h"

enum { MAX_INTERNED = 1 << 18, DRAIN_BYTES = 256 << 10 };

static void
open_packet(struct writer *writer, int64_t ts, uint32_t sequence)
{
	struct trace_buf *out = &writer->out;

	writer->packet_mark = trace_proto_open(out, TRACE_PACKET);
	if (ts != TRACE_NONE)
		trace_proto_put_varint(
		    out, PACKET_TIMESTAMP, (uint64_t)trace_add_clamped(ts, writer->shift_ns));
	trace_proto_put_varint(out, PACKET_SEQUENCE_ID, sequence);
	writer->sequence = sequence;
}

bool
trace_perfetto_open_on_sequence(struct writer *writer, int64_t ts, uint32_t sequence)
{
	if (writer->iids.count > MAX_INTERNED) {
		trace_map_clear(&writer->iids);
		trace_map_clear(&writer->sequences_with_state);
	}

	bool clears = trace_map_put(&writer->sequences_with_state, sequence)->number++ == 0;

	open_packet(writer, ts, sequence);
	trace_proto_put_varint(&writer->out, PACKET_SEQUENCE_FLAGS,
	    SEQUENCE_NEEDS_STATE | (clears ? SEQUENCE_CLEARED : 0));
	return clears;
}

void
trace_perfetto_open_packet(struct writer *writer, int64_t ts, bool uses_state)
{
	if (uses_state)
		trace_perfetto_open_on_sequence(writer, ts, MAIN_SEQUENCE);
	else
		open_packet(writer, ts, MAIN_SEQUENCE);
}

void
trace_perfetto_close_packet(struct writer *writer)
{
	if (writer->interned.len > 0)
		trace_proto_put_bytes(
		    &writer->out, PACKET_INTERNED_DATA, trace_buf_str(&writer->interned));
	writer->interned.len = 0;
	trace_proto_close(&writer->out, writer->packet_mark);
}

void
trace_perfetto_drain_if_full(struct writer *writer)
{
	if (writer->out.len >= DRAIN_BYTES && !writer->has_failed)
		writer->has_failed = trace_output_drain(writer->output, &writer->out) < 0;
}

static uint64_t
key_of(const struct writer *writer, enum interned_kind kind, uint64_t hash)
{
	return trace_hash_mix((uint64_t)writer->sequence << 8 | kind, hash);
}

uint64_t
trace_perfetto_known_iid(const struct writer *writer, enum interned_kind kind, uint64_t hash)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&writer->iids, key_of(writer, kind, hash));

	return slot != NULL ? slot->number : 0;
}

size_t
trace_perfetto_open_interned(
    struct writer *writer, enum interned_kind kind, uint64_t hash, uint64_t *iid)
{
	*iid = trace_perfetto_known_iid(writer, kind, hash);
	if (*iid != 0)
		return 0;
	*iid = writer->iids.count + 1;
	trace_map_put(&writer->iids, key_of(writer, kind, hash))->number = *iid;

	size_t mark = trace_proto_open(&writer->interned, kind);

	trace_proto_put_varint(&writer->interned, INTERNED_IID, *iid);
	return mark;
}

uint64_t
trace_perfetto_intern_text(
    struct writer *writer, enum interned_kind kind, struct trace_str text, uint64_t hash)
{
	uint64_t iid;
	size_t mark = trace_perfetto_open_interned(writer, kind, hash, &iid);

	if (mark != 0) {
		trace_proto_put_bytes(&writer->interned, INTERNED_TEXT, text);
		trace_proto_close(&writer->interned, mark);
	}
	return iid;
}

void
trace_perfetto_put_iid(
    struct writer *writer, uint32_t field, enum interned_kind kind, const struct trace_text *text)
{
	if (text != NULL)
		trace_proto_put_varint(&writer->out, field,
		    trace_perfetto_intern_text(writer, kind, trace_text_str(text), text->hash));
}

static void
put_unless(struct trace_buf *out, enum exact_field field, int64_t number, int64_t absent)
{
	if (number != absent)
		trace_proto_put_varint(out, field, (uint64_t)number);
}

static void
put_text(struct trace_buf *out, enum exact_field field, const struct trace_text *text)
{
	if (text != NULL)
		trace_proto_put_bytes(out, field, trace_text_str(text));
}

/* A whole trace's self times can be worked out again, so only a filtered or linked one has them. */
static void
put_relatives(struct trace_buf *out, const struct trace_event *event)
{
	const struct trace_link *link = trace_event_link(event);

	if (link != NULL) {
		trace_proto_put_varint(out, EXACT_PARENT_ID, (uint64_t)link->slice_id);
		put_unless(out, EXACT_CAUSE_ID, link->cause_id, 0);
		put_unless(out, EXACT_TRANSIT, link->transit_ns, 0);
	} else if (trace_event_is_nested(event)) {
		put_unless(out, EXACT_DEPTH, event->depth, -1);
		put_unless(out, EXACT_SLICE_ID, trace_slice_id(event), 0);
		put_unless(out, EXACT_PARENT_ID, trace_parent_id(event), 0);
		if ((event->flags & (TRACE_FLAG_FILTERED | TRACE_FLAG_LINKED)) != 0)
			put_unless(out, EXACT_SELF, event->self, TRACE_NONE);
	} else if (!trace_type_nests(event->type)) {
		put_unless(out, EXACT_SELF, event->self, TRACE_NONE);
	}
}

static void
put_numbers(struct trace_buf *out, const struct trace_event *event)
{
	trace_proto_put_varint(out, EXACT_TYPE, event->type);
	put_unless(out, EXACT_PHASE, event->phase, 0);
	put_unless(out, EXACT_FLAGS, event->flags & ~TRACE_FLAG_STATED, 0);
	put_unless(out, EXACT_DUR, event->dur, TRACE_NONE);
	put_unless(out, EXACT_CPU, event->track->cpu, -1);
	put_unless(out, EXACT_TTS, event->tts, TRACE_NONE);
	put_unless(out, EXACT_TDUR, event->tdur, TRACE_NONE);
	put_unless(out, EXACT_TRAITS, event->track->traits & TRACE_TRACK_PERFETTO, 0);
	put_relatives(out, event);
}

void
trace_perfetto_put_no_event(struct writer *writer)
{
	trace_proto_put_bytes(&writer->out, PACKET_EXACT, TRACE_NO_STR);
}

void
trace_perfetto_put_exact(
    struct writer *writer, const struct trace_event *event, uint64_t home_uuid, unsigned unsaid)
{
	struct trace_buf *out = &writer->out;
	size_t mark = trace_proto_open(out, PACKET_EXACT);

	put_numbers(out, event);
	put_text(out, EXACT_ID, event->id);
	put_text(out, EXACT_SCOPE, event->label->scope);
	put_text(out, EXACT_EXTRA, event->extra);
	if ((unsaid & UNSAID_TRACK) != 0)
		trace_proto_put_varint(out, EXACT_TRACK, home_uuid);
	if ((unsaid & UNSAID_ARGS) != 0)
		put_text(out, EXACT_ARGS, event->args);
	if ((unsaid & UNSAID_LABEL) != 0)
		trace_perfetto_put_iid(
		    writer, EXACT_CATEGORY_IID, INTERNED_CATEGORY, event->label->cat);
	if (event->type == TRACE_TYPE_SAMPLE)
		trace_perfetto_put_iid(
		    writer, EXACT_THREAD_NAME_IID, INTERNED_NAME, event->track->thread_name);
	else if ((unsaid & UNSAID_LABEL) != 0)
		trace_perfetto_put_iid(writer, EXACT_NAME_IID, INTERNED_NAME, event->label->name);
	trace_proto_close(out, mark);
}
