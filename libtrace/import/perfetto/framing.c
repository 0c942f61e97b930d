#include "import/perfetto/framing.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/limits.h"
#include "stream/perfetto_fields.h"

enum {
	PACKET_KEY = TRACE_PACKET << 3 | TRACE_PROTO_BYTES,
	HEADER_MAX_BYTES = 1 + TRACE_VARINT_MAX_BYTES,
	PAUSE_MS = 100,
	SEARCH_BYTES = 4096, /* a search passes over larger packets, and so stays linear */
	REST_IN_MEMORY_BYTES = 8 << 20,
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

/* Whether bytes are a message whose first field, if it has that one, has this wire type. */
static bool
has_first_field(struct trace_str bytes, enum trace_proto_wire wire)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;

	while (trace_proto_next(&message, &field)) {
		if (field.number == 1 && field.wire != wire)
			return false;
	}
	return !message.failed;
}

/*
 * Any protobuf that starts with a list of messages has the framing of a trace. But other formats
 * number their fields from 1, and a packet's low numbers have types that theirs hardly ever match.
 */
static bool
fits_packet(const struct trace_proto_field *field)
{
	enum { TRUSTED_UID = 3 };

	if (field->number > PACKET_SEQUENCE_FLAGS)
		return true;
	if (field->number == TRUSTED_UID || field->number == PACKET_TIMESTAMP ||
	    field->number == PACKET_SEQUENCE_ID || field->number == PACKET_SEQUENCE_FLAGS)
		return field->wire == TRACE_PROTO_VARINT;
	if (field->wire != TRACE_PROTO_BYTES)
		return false;
	/* A bundle starts with its CPU, and a process tree with its processes. */
	return field->number > PACKET_PROCESS_TREE ||
	    has_first_field(field->bytes,
		field->number == PACKET_FTRACE_EVENTS ? TRACE_PROTO_VARINT : TRACE_PROTO_BYTES);
}

static bool
is_packet(struct trace_str bytes, bool is_cut)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;

	while (trace_proto_next(&message, &field)) {
		if (!fits_packet(&field))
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

bool
trace_perfetto_starts_trace(struct trace_str head)
{
	struct trace_str rest = head, packet;
	uint64_t size;

	if (take_packet(&rest, &packet, &size) == PACKET_IS_CUT)
		return size <= TRACE_MAX_EVENT_BYTES && is_packet(packet, true);
	return starts_with_packets(head, 1);
}

void
trace_perfetto_report_damage(struct packet_walk *walk, enum trace_count kind, const char *what)
{
	trace_damage(walk->diag, kind, "%s:%" PRIu64 ": %s", walk->name, walk->offset, what);
}

int
trace_perfetto_refuse(struct packet_walk *walk, const char *what)
{
	return trace_fail(walk->diag, "%s:%" PRIu64 ": %s", walk->name, walk->offset, what);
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

bool
trace_perfetto_inflate(struct trace_str in, struct trace_buf *out)
{
	return expand(TRACE_GZIP, in, out) && out->len <= TRACE_MAX_EVENT_BYTES;
}

int
trace_perfetto_walk_compressed(struct packet_walk *walk, struct trace_proto_field field)
{
	if (walk->is_expanding) {
		trace_perfetto_report_damage(
		    walk, TRACE_COUNT_INVALID_EVENTS, "a compressed packet holds another");
		return 0;
	}

	struct trace_buf expanded = { 0 };
	bool is_whole = expand(
	    field.number == PACKET_ZSTD_PACKETS ? TRACE_ZSTD : TRACE_GZIP, field.bytes, &expanded);
	struct trace_str rest = trace_buf_str(&expanded), packet;
	uint64_t size;
	int status = 0;

	if (rest.len > TRACE_MAX_EVENT_BYTES)
		status = trace_perfetto_refuse(
		    walk, "a compressed packet expands past the limit of 64 MiB");
	walk->is_expanding = true;
	while (status == 0 && take_packet(&rest, &packet, &size) == PACKET_IS_WHOLE)
		status = walk->visit(walk->context, packet);
	walk->is_expanding = false;
	if (status == 0 && (!is_whole || rest.len > 0))
		trace_perfetto_report_damage(
		    walk, TRACE_COUNT_DAMAGED_BLOCKS, "damaged compressed packet");
	trace_buf_free(&expanded);
	return status;
}

static void
skip(struct packet_walk *walk, size_t count)
{
	trace_source_skip(walk->source, count);
	walk->offset += count;
}

/* Skips to where several packets in a row are well-formed. */
static int
find_next_packet(struct packet_walk *walk)
{
	struct trace_str ahead;
	size_t step = 1;

	trace_perfetto_report_damage(walk, TRACE_COUNT_DAMAGED_BLOCKS,
	    "no packet starts here; reading resumes at the next, and later times may be off");
	do {
		skip(walk, step);
		if (trace_source_peek(walk->source, SEARCH_BYTES, &ahead) < 0)
			return -1;
		ahead.len = TRACE_MIN(ahead.len, SEARCH_BYTES);
		for (step = 1; step < ahead.len && ahead.bytes[step] != PACKET_KEY;)
			step++;
	} while (ahead.len > 0 && !starts_with_packets(ahead, 4));
	return 0;
}

/*
 * Visits the packet at the start of the source, and skips it. Looking ahead in a pipe moves the
 * source's buffer, so the visitor then gets a copy, and *ahead is renewed.
 */
static int
visit(struct packet_walk *walk, struct trace_str packet, size_t size, struct trace_str *ahead)
{
	bool may_move = !walk->has_looked_ahead && trace_source_seekable_fd(walk->source) < 0;

	if (may_move) {
		walk->packet.len = 0;
		trace_buf_put_str(&walk->packet, packet);
		packet = trace_buf_str(&walk->packet);
	}
	if (walk->visit(walk->context, packet) < 0)
		return -1;
	if (may_move && walk->has_looked_ahead) {
		if (trace_source_peek(walk->source, size, ahead) < 0)
			return -1;
		*ahead = trace_str_after(*ahead, size);
	}
	skip(walk, size);
	return 0;
}

/* Visits the whole packets at hand, and then asks for more. 1 at the end of the input. */
static int
walk_some(struct packet_walk *walk)
{
	struct trace_str ahead, packet;
	enum framing framing;
	uint64_t size;

	if (trace_source_peek(walk->source, 1, &ahead) < 0)
		return -1;
	if (ahead.len == 0)
		return 1;
	while ((framing = take_packet(&ahead, &packet, &size)) == PACKET_IS_WHOLE) {
		if (visit(walk, packet, size, &ahead) < 0)
			return -1;
	}
	if (framing == PACKET_IS_MISSING)
		return find_next_packet(walk);
	if (size > TRACE_MAX_EVENT_BYTES)
		return trace_perfetto_refuse(walk, "a packet is larger than the limit of 64 MiB");
	if (walk->pause != NULL && !trace_source_wait(walk->source, ahead.len, PAUSE_MS) &&
	    walk->pause(walk->context) < 0)
		return -1;
	if (trace_source_peek(walk->source, size, &ahead) < 0)
		return -1;
	if (ahead.len > 0 && ahead.len < size)
		trace_perfetto_report_damage(
		    walk, TRACE_COUNT_CUT_INPUTS, "the input ends inside a packet");
	return ahead.len < size;
}

int
trace_perfetto_walk(struct packet_walk *walk)
{
	int status;

	while ((status = walk_some(walk)) == 0)
		continue;
	trace_buf_free(&walk->packet);
	trace_source_free(walk->rest_source);
	trace_spill_close(&walk->rest);
	return TRACE_MIN(status, 0);
}

/* Takes over the source. Of all that the second walk meets, only a failure is passed on. */
static int
walk_quietly(struct packet_walk *walk, struct packet_walk *ahead, struct trace_source *source)
{
	struct trace_diagnostics quiet = { 0 };

	trace_source_report_to(source, &quiet);
	ahead->source = source;
	ahead->name = walk->name;
	ahead->diag = &quiet;
	ahead->offset = walk->offset;
	ahead->has_looked_ahead = true;

	int status = trace_perfetto_walk(ahead);

	trace_source_free(source);
	ahead->diag = NULL;
	return status < 0 ? trace_fail(walk->diag, "%s", quiet.error) : 0;
}

/* Walks the file from offset on, and then moves its position to resume_offset. */
static int
walk_file(
    struct packet_walk *walk, struct packet_walk *ahead, int fd, off_t offset, off_t resume_offset)
{
	if (resume_offset < 0 || lseek(fd, offset, SEEK_SET) < 0)
		return trace_fail_errno(walk->diag, "%s: cannot seek", walk->name);
	if (walk_quietly(walk, ahead, trace_source_new(fd, walk->name, walk->diag)) < 0)
		return -1;
	if (lseek(fd, resume_offset, SEEK_SET) < 0)
		return trace_fail_errno(walk->diag, "%s: cannot seek", walk->name);
	return 0;
}

int
trace_perfetto_walk_ahead(struct packet_walk *walk, struct packet_walk *ahead)
{
	int fd = trace_source_seekable_fd(walk->source);
	struct trace_str rest;

	walk->has_looked_ahead = true;
	if (fd >= 0)
		return walk_file(walk, ahead, fd, (off_t)walk->offset, lseek(fd, 0, SEEK_CUR));
	if (trace_source_peek(walk->source, REST_IN_MEMORY_BYTES, &rest) < 0)
		return -1;
	if (rest.len < REST_IN_MEMORY_BYTES)
		return walk_quietly(
		    walk, ahead, trace_source_of_bytes(rest, walk->name, walk->diag));
	while (rest.len > 0) {
		if (trace_spill_append(&walk->rest, rest.bytes, rest.len, walk->diag) < 0)
			return -1;
		trace_source_skip(walk->source, rest.len);
		if (trace_source_peek(walk->source, 1, &rest) < 0)
			return -1;
	}
	if (walk_file(walk, ahead, walk->rest.fd, 0, 0) < 0)
		return -1;
	walk->source = walk->rest_source = trace_source_new(walk->rest.fd, walk->name, walk->diag);
	return 0;
}
