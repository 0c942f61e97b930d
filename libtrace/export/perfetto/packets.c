/* Packets of one sequence, with their interned data and their exact fields. */
#include "export/perfetto/writer.h"

enum { SEQUENCE_ID = 2, MAX_INTERNED = 1 << 18 };

void
trace_perfetto_open_packet(struct writer *writer, int64_t ts, bool uses_state)
{
	struct trace_buf *out = &writer->out;

	writer->packet_mark = trace_proto_open(out, TRACE_PACKET);
	if (ts != TRACE_NONE)
		trace_proto_put_varint(
		    out, PACKET_TIMESTAMP, (uint64_t)trace_add_clamped(ts, writer->shift_ns));
	trace_proto_put_varint(out, PACKET_SEQUENCE_ID, SEQUENCE_ID);
	if (!uses_state)
		return;
	if (writer->iids.count > MAX_INTERNED) {
		trace_map_clear(&writer->iids);
		writer->has_state = false;
	}
	trace_proto_put_varint(out, PACKET_SEQUENCE_FLAGS,
	    SEQUENCE_NEEDS_STATE | (writer->has_state ? 0 : SEQUENCE_CLEARED));
	writer->has_state = true;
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

uint64_t
trace_perfetto_known_iid(const struct writer *writer, enum interned_kind kind, uint64_t hash)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&writer->iids, trace_hash_mix(kind, hash));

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
	trace_map_put(&writer->iids, trace_hash_mix(kind, hash))->number = *iid;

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

static void
put_numbers(struct trace_buf *out, const struct trace_event *event)
{
	trace_proto_put_varint(out, EXACT_TYPE, event->type);
	put_unless(out, EXACT_PHASE, event->phase, 0);
	put_unless(out, EXACT_FLAGS, event->flags & ~(TRACE_FLAG_STATED | TRACE_FLAG_FILTERED), 0);
	put_unless(out, EXACT_DUR, event->dur, TRACE_NONE);
	put_unless(out, EXACT_CPU, event->track->cpu, -1);
	put_unless(out, EXACT_TTS, event->tts, TRACE_NONE);
	put_unless(out, EXACT_TDUR, event->tdur, TRACE_NONE);
	if (event->type > TRACE_TYPE_INSTANT) {
		put_unless(out, EXACT_SELF, event->self, TRACE_NONE);
	} else if (event->stack != NULL) {
		put_unless(out, EXACT_DEPTH, event->depth, -1);
		put_unless(out, EXACT_PARENT_ID, trace_stack_id(event->stack->parent), 0);
	}
}

void
trace_perfetto_put_exact(struct writer *writer, const struct trace_event *event,
    const struct task *thread, unsigned unsaid)
{
	struct trace_buf *out = &writer->out;
	size_t mark = trace_proto_open(out, PACKET_EXACT);

	put_numbers(out, event);
	put_text(out, EXACT_ID, event->id);
	put_text(out, EXACT_SCOPE, event->label->scope);
	put_text(out, EXACT_EXTRA, event->extra);
	if ((unsaid & UNSAID_THREAD) != 0)
		trace_proto_put_varint(out, EXACT_THREAD, thread->lane.uuid);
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
