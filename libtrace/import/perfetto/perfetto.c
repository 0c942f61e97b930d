/* Cuts the input into packets, compressed ones too, and passes on what they become. */
#include "import/perfetto/perfetto.h"

#include <inttypes.h>

#include "base/codec.h"
#include "base/limits.h"
#include "import/common/stack_faults.h"
#include "import/perfetto/reader.h"

enum {
	PACKET_KEY = TRACE_PACKET << 3 | TRACE_PROTO_BYTES,
	HEADER_MAX_BYTES = 1 + TRACE_VARINT_MAX_BYTES,
	PAUSE_MS = 100,
	SEARCH_BYTES = 4096, /* a search passes over larger packets, and so stays linear */
	MAX_HELD_FLOWS = 1 << 20,
	MAX_WAITING_EVENTS = 1 << 18,
	MAX_WAITING_BYTES = 64 << 20,
	MAX_FRAMES_BYTES = 32 << 20,
};

enum framing { PACKET_IS_WHOLE, PACKET_IS_CUT, PACKET_IS_MISSING };

/* Takes the packet at the start of *rest. *size is all it claims, as far as that is known. */
static enum framing
take_packet(struct trace_str *rest, struct trace_str *packet, uint64_t *size)
{
	struct trace_cursor cursor = trace_cursor_of(*rest);

	*size = rest->len + 1;
	*packet = TRACE_STR("");
	if (rest->len > 0 && *cursor.at++ != PACKET_KEY)
		return PACKET_IS_MISSING;

	uint64_t len = trace_proto_varint(&cursor);

	if (cursor.failed)
		return rest->len < HEADER_MAX_BYTES ? PACKET_IS_CUT : PACKET_IS_MISSING;
	*packet = trace_str_between(cursor.at, cursor.end);
	*size = TRACE_MIN(len, INT64_MAX) + rest->len - packet->len;
	if (len > packet->len)
		return PACKET_IS_CUT;
	packet->len = len;
	*rest = trace_str_after(*rest, *size);
	return PACKET_IS_WHOLE;
}

/* A pprof profile starts with the same key, but with numbers where a packet has messages. */
static bool
is_packet(struct trace_str bytes, bool is_cut)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;

	while (trace_proto_next(&message, &field)) {
		if (field.number <= PACKET_PROCESS_TREE && field.wire != TRACE_PROTO_BYTES)
			return false;
	}
	return is_cut || !message.failed;
}

/* Whether bytes start with count well-formed packets, or with one or more that run to the end. */
static bool
starts_with_packets(struct trace_str bytes, unsigned count)
{
	struct trace_str packet;
	uint64_t size;

	for (unsigned i = 0; i < count; i++) {
		enum framing framing = take_packet(&bytes, &packet, &size);

		if (framing != PACKET_IS_WHOLE)
			return framing == PACKET_IS_CUT && i > 0;
		if (!is_packet(packet, false))
			return false;
	}
	return bytes.len == 0 || bytes.bytes[0] == PACKET_KEY;
}

static bool
has_control_byte(struct trace_str bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		if ((uint8_t)bytes.bytes[i] < ' ' && !trace_is_space(bytes.bytes[i]) &&
		    bytes.bytes[i] != '\033')
			return true;
	}
	return false;
}

/* The format has no magic number, and a packet's key is also a newline. */
bool
trace_perfetto_recognise(struct trace_str head)
{
	struct trace_str rest = head, packet;
	uint64_t size;
	enum framing framing = take_packet(&rest, &packet, &size);

	if (!has_control_byte((struct trace_str){ head.bytes, TRACE_MIN(head.len, 1024) }))
		return false;
	return framing == PACKET_IS_CUT ? size <= TRACE_MAX_EVENT_BYTES && is_packet(packet, true)
					: starts_with_packets(head, 1);
}

static int
push(struct reader *reader, bool flush)
{
	if (reader->has_profiles &&
	    !trace_chrome_gather_events(&reader->profiles, &reader->builder))
		return trace_fail_too_deep(
		    reader->import, trace_source_offset(reader->import->source));

	struct trace_batch *batch = trace_builder_take(&reader->builder);

	trace_arena_keep(batch->arena, reader->arena);
	trace_frames_trim(&reader->frames, MAX_FRAMES_BYTES);
	batch->flush = flush;
	return trace_import_push(reader->import, batch);
}

static int
push_if_full(struct reader *reader)
{
	const struct trace_batch *batch = reader->builder.batch;

	if (batch == NULL || (batch->count < TRACE_BATCH_EVENTS && batch->arena->bytes < 4 << 20))
		return 0;
	return push(reader, false);
}

static int
push_flows(struct reader *reader)
{
	struct trace_ranked *order = trace_perfetto_sort_flows(reader);
	int status = 0;

	for (size_t i = 0; status == 0 && i < reader->flows.count; i++) {
		trace_perfetto_add_flow(reader, order[i].pointer);
		status = push_if_full(reader);
	}
	reader->flows.count = 0;
	free(order);
	return status;
}

/* Keeps what is held back within its bounds. */
static int
make_room(struct reader *reader)
{
	if (reader->waiting_arena != NULL &&
	    (reader->waiting_count > MAX_WAITING_EVENTS ||
		reader->waiting_arena->bytes > MAX_WAITING_BYTES))
		trace_perfetto_release_all(reader);
	if (reader->flows.count > MAX_HELD_FLOWS && push_flows(reader) < 0)
		return -1;
	return push_if_full(reader);
}

static void
tell_damage(struct reader *reader, enum trace_count kind, const char *what)
{
	trace_damage(reader->import->diag, kind, "%s:%" PRIu64 ": %s", reader->import->name,
	    trace_source_offset(reader->import->source), what);
}

static int
refuse(struct reader *reader, const char *what)
{
	return trace_fail(reader->import->diag, "%s:%" PRIu64 ": %s", reader->import->name,
	    trace_source_offset(reader->import->source), what);
}

/* Stops once out is past the limit. False if the compression is damaged. */
static bool
expand(enum trace_compression compression, struct trace_str in, struct trace_buf *out)
{
	struct trace_decompressor *codec = trace_decompressor_new(compression);
	size_t step = 256 << 10, len;

	do {
		len = trace_decompress(codec, &in, trace_buf_room(out, step), step);
		out->len += len;
	} while (len > 0 && out->len <= TRACE_MAX_EVENT_BYTES);

	bool is_whole =
	    trace_decompressor_fault(codec) == NULL && trace_decompressor_is_whole(codec);

	trace_decompressor_free(codec);
	return is_whole;
}

static int read_packet(struct reader *reader, struct trace_str packet, bool is_expanded);

static int
read_compressed(struct reader *reader, struct trace_proto_field field)
{
	struct trace_buf expanded = { 0 };
	bool is_whole = expand(
	    field.number == PACKET_ZSTD_PACKETS ? TRACE_ZSTD : TRACE_GZIP, field.bytes, &expanded);
	struct trace_str rest = trace_buf_str(&expanded), packet;
	uint64_t size;
	int status = 0;

	if (rest.len > TRACE_MAX_EVENT_BYTES)
		status = refuse(reader, "a compressed packet expands past the limit of 64 MiB");
	while (status == 0 && take_packet(&rest, &packet, &size) == PACKET_IS_WHOLE)
		status = read_packet(reader, packet, true);
	if (status == 0 && (!is_whole || rest.len > 0))
		tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS, "damaged compressed packet");
	trace_buf_free(&expanded);
	return status;
}

static int
read_packet(struct reader *reader, struct trace_str packet, bool is_expanded)
{
	struct trace_proto_field compressed = { 0 };

	reader->fault = NULL;
	trace_perfetto_packet(reader, packet, &compressed);
	if (TRACE_UNLIKELY(reader->excess != NULL))
		return refuse(reader, reader->excess);
	if (compressed.number != 0 && is_expanded)
		reader->fault = "a compressed packet holds another";
	if (TRACE_UNLIKELY(reader->fault != NULL))
		tell_damage(reader, TRACE_COUNT_INVALID_EVENTS, reader->fault);
	else if (compressed.number != 0)
		return read_compressed(reader, compressed);
	return make_room(reader);
}

/* Skips to where several packets in a row are well-formed. */
static int
find_next_packet(struct reader *reader)
{
	struct trace_source *source = reader->import->source;
	struct trace_str ahead;
	size_t step = 1;

	tell_damage(reader, TRACE_COUNT_DAMAGED_BLOCKS,
	    "no packet starts here; reading resumes at the next, and later times may be off");
	do {
		trace_source_skip(source, step);
		if (trace_source_peek(source, SEARCH_BYTES, &ahead) < 0)
			return -1;
		ahead.len = TRACE_MIN(ahead.len, SEARCH_BYTES);
		for (step = 1; step < ahead.len && ahead.bytes[step] != PACKET_KEY;)
			step++;
	} while (ahead.len > 0 && !starts_with_packets(ahead, 4));
	return 0;
}

/* Reads the whole packets at hand, and then asks for more. 1 at the end of the input. */
static int
read_some(struct reader *reader)
{
	struct trace_source *source = reader->import->source;
	struct trace_str ahead, packet;
	enum framing framing;
	uint64_t size;

	if (trace_source_peek(source, 1, &ahead) < 0)
		return -1;
	if (ahead.len == 0)
		return 1;
	while ((framing = take_packet(&ahead, &packet, &size)) == PACKET_IS_WHOLE) {
		if (read_packet(reader, packet, false) < 0)
			return -1;
		trace_source_skip(source, size);
	}
	if (framing == PACKET_IS_MISSING)
		return find_next_packet(reader);
	if (size > TRACE_MAX_EVENT_BYTES)
		return refuse(reader, "a packet is larger than the limit of 64 MiB");
	if (!trace_source_wait(source, ahead.len, PAUSE_MS) && push(reader, true) < 0)
		return -1;
	if (trace_source_peek(source, size, &ahead) < 0)
		return -1;
	if (ahead.len > 0 && ahead.len < size)
		tell_damage(reader, TRACE_COUNT_CUT_INPUTS, "the input ends inside a packet");
	return ahead.len < size;
}

static int
finish(struct reader *reader)
{
	if (push_flows(reader) < 0)
		return -1;
	trace_perfetto_release_all(reader);
	for (size_t i = 0; i < reader->track_order.count; i++) {
		trace_perfetto_add_names(reader, reader->track_order.items[i]);
		if (push_if_full(reader) < 0)
			return -1;
	}
	if (reader->origin != TRACE_NONE) {
		trace_batch_add_control(
		    trace_builder_batch(&reader->builder), TRACE_CONTROL_INPUT_END, TRACE_NONE)
		    ->origin = trace_add_clamped(reader->origin, reader->shift);
	}
	if (push(reader, false) < 0)
		return -1;
	return trace_chrome_expand(
	    &reader->profiles, reader->import, trace_source_offset(reader->import->source));
}

static void
free_reader(struct reader *reader)
{
	trace_perfetto_free_sequences(reader);
	trace_perfetto_free_clocks(reader);
	trace_perfetto_free_tracks(reader);
	trace_builder_free(&reader->builder);
	trace_arena_release(reader->arena);
	trace_frames_free(&reader->frames);
	trace_chrome_profiles_free(&reader->profiles);
	trace_map_free(&reader->cpu_times);
	trace_buf_free(&reader->args);
	trace_buf_free(&reader->categories);
	trace_buf_free(&reader->scratch);
	for (int kind = 0; kind < EXTRA_KINDS; kind++) {
		free(reader->extra_uuids[kind].items);
		free(reader->extra_values[kind].items);
	}
	free(reader->flow_ids.items);
	free(reader->ending_flow_ids.items);
	free(reader->flows.items);
	free(reader->comms.items);
}

int
trace_perfetto_read(struct trace_import *import)
{
	struct reader reader = {
		.import = import, .arena = trace_arena_new(4096), .origin = TRACE_NONE
	};
	int status;

	while ((status = read_some(&reader)) == 0)
		continue;
	if (status > 0)
		status = finish(&reader);
	free_reader(&reader);
	return status;
}
