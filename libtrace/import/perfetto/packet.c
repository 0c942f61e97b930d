/* One packet: what it does to its sequence, its time, and who reads its content. */
#include "import/perfetto/reader.h"

/* A packet's fields come in any order, so they are gathered first. */
struct parts {
	struct trace_str content;
	uint64_t sequence_id, timestamp, flags;
	uint32_t content_number, clock_id, machine_id;
	bool has_timestamp, follows_drop, is_first, has_unknown;
};

/* What it does to the sequence's state. One large struct with these would be slow to clear. */
struct changes {
	struct trace_str interned, defaults, snapshot;
};

void
trace_perfetto_load(
    struct reader *reader, struct trace_str message, struct trace_proto_field *fields, size_t count)
{
	if (!trace_proto_load(message, fields, count) && reader->fault == NULL)
		reader->fault = "malformed packet";
}

/* Whether a field tells only of the recording: its settings, statistics, system and the like. */
static bool
is_housekeeping(uint32_t number)
{
	static const uint8_t numbers[] = { 3, 5, 33, 34, 35, 36, 46, 47, 48, 51, 67, 69, 82, 89, 90,
		107, 109, 113, 124, 126, 134 };

	return number <= UINT8_MAX && memchr(numbers, (int)number, sizeof(numbers)) != NULL;
}

static void
gather(struct packet *packet, struct parts *parts, struct changes *changes,
    struct trace_proto_field field)
{
	switch (field.number) {
	case PACKET_TIMESTAMP:
		parts->timestamp = field.value;
		parts->has_timestamp = true;
		break;
	case PACKET_CLOCK_ID:
		parts->clock_id = (uint32_t)field.value;
		break;
	case PACKET_SEQUENCE_ID:
		parts->sequence_id = field.value;
		break;
	case PACKET_SEQUENCE_FLAGS:
		parts->flags |= field.value;
		break;
	case PACKET_STATE_CLEARED:
		parts->flags |= field.value != 0 ? SEQUENCE_CLEARED : 0;
		break;
	case PACKET_PREVIOUS_DROPPED:
		parts->follows_drop = field.value != 0;
		break;
	case PACKET_FIRST_ON_SEQUENCE:
		parts->is_first = field.value != 0;
		break;
	case PACKET_INTERNED_DATA:
		changes->interned = field.bytes;
		break;
	case PACKET_DEFAULTS:
		changes->defaults = field.bytes;
		break;
	case PACKET_CLOCK_SNAPSHOT:
		changes->snapshot = field.bytes;
		break;
	case PACKET_MACHINE_ID:
		parts->machine_id = (uint32_t)field.value;
		break;
	case PACKET_TRUSTED_PID:
		packet->trusted_pid = (int32_t)field.value;
		break;
	case PACKET_EXACT:
		packet->exact = field.bytes;
		break;
	case PACKET_TRACK_EVENT:
	case PACKET_TRACK_DESCRIPTOR:
	case PACKET_THREAD_DESCRIPTOR:
	case PACKET_PROCESS_DESCRIPTOR:
	case PACKET_FTRACE_EVENTS:
	case PACKET_PROCESS_TREE:
	case PACKET_SYSTEM_INFO:
	case PACKET_EXTENSIONS:
	case PACKET_PERF_SAMPLE:
	case PACKET_STREAMING_PROFILE:
	case PACKET_ZLIB_PACKETS:
	case PACKET_ZSTD_PACKETS:
		parts->content_number = field.number;
		parts->content = field.bytes;
		break;
	default:
		parts->has_unknown |=
		    field.wire == TRACE_PROTO_BYTES && !is_housekeeping(field.number);
	}
}

/* False if the packet depends on state that was lost. */
static bool
update_sequence(struct reader *reader, struct sequence *sequence, const struct parts *parts,
    const struct changes *changes)
{
	if (TRACE_UNLIKELY(parts->follows_drop)) {
		if (sequence->has_started && !parts->is_first)
			count_one(reader, TRACE_COUNT_LOST_EVENTS);
		sequence->has_lost_start |= !parts->is_first;
		sequence->is_broken = true;
	}
	sequence->has_started = true;
	if ((parts->flags & SEQUENCE_CLEARED) != 0)
		trace_perfetto_clear(reader, sequence);
	if (sequence->is_broken && (parts->flags & SEQUENCE_NEEDS_STATE) != 0) {
		count_one(reader, TRACE_COUNT_LOST_EVENTS);
		return false;
	}
	if (changes->defaults.bytes != NULL)
		trace_perfetto_defaults(reader, sequence, changes->defaults);
	if (changes->interned.bytes != NULL)
		trace_perfetto_intern(reader, sequence, changes->interned);
	return true;
}

static void
read_content(
    struct reader *reader, const struct packet *packet, uint32_t number, struct trace_str content)
{
	if (number == PACKET_TRACK_EVENT)
		trace_perfetto_track_event(reader, packet, content);
	else if (number == PACKET_TRACK_DESCRIPTOR)
		trace_perfetto_track_descriptor(reader, packet, content);
	else if (number == PACKET_PERF_SAMPLE)
		trace_perfetto_perf_sample(reader, packet, content);
	else if (packet->exact.bytes != NULL)
		trace_perfetto_add_exact(reader, packet, NULL);
	else if (number == PACKET_FTRACE_EVENTS)
		trace_perfetto_bundle(reader, packet, content);
	else if (number == PACKET_PROCESS_TREE)
		trace_perfetto_process_tree(reader, packet, content);
	else if (number == PACKET_SYSTEM_INFO)
		trace_perfetto_system_info(reader, content);
	else if (number == PACKET_EXTENSIONS)
		trace_perfetto_extensions(reader, content);
	else if (number == PACKET_STREAMING_PROFILE)
		trace_perfetto_streaming_profile(reader, packet, content);
	else if (number == PACKET_THREAD_DESCRIPTOR)
		trace_perfetto_thread_descriptor(reader, packet->sequence, content);
	else if (number == PACKET_PROCESS_DESCRIPTOR)
		trace_perfetto_process_descriptor(reader, content);
}

/* A field of compressed packets is left in *zip for the caller. */
void
trace_perfetto_packet(struct reader *reader, struct trace_str bytes, struct trace_proto_field *zip)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;
	struct packet packet = { .ts = TRACE_NONE, .stated_ts = TRACE_NONE };
	struct parts parts = { 0 };
	struct changes changes = { 0 };

	while (next_field(reader, &message, &field))
		gather(&packet, &parts, &changes, field);
	if (reader->fault != NULL)
		return;
	if (TRACE_UNLIKELY(parts.machine_id != reader->machine->id)) {
		trace_perfetto_enter_machine(reader, parts.machine_id);
		trace_perfetto_look_ahead(reader); /* for how its clocks lie to the host's */
	}

	struct sequence *sequence = packet.sequence =
	    trace_perfetto_sequence(reader, parts.sequence_id);

	if (!update_sequence(reader, sequence, &parts, &changes))
		return;
	if (changes.snapshot.bytes != NULL) {
		trace_perfetto_snapshot(reader, sequence, changes.snapshot);
	} else if (parts.has_timestamp) {
		packet.stated_ts = (int64_t)parts.timestamp;
		packet.ts = trace_perfetto_time(reader, sequence,
		    parts.clock_id != 0 ? parts.clock_id : sequence->clock_id, parts.timestamp);
	}
	if (parts.content_number == PACKET_ZLIB_PACKETS ||
	    parts.content_number == PACKET_ZSTD_PACKETS)
		*zip = (struct trace_proto_field){ .number = parts.content_number,
			.bytes = parts.content };
	else if (parts.content_number == 0 && parts.has_unknown)
		count_one(reader, TRACE_COUNT_UNKNOWN_RECORDS);
	else
		read_content(reader, &packet, parts.content_number, parts.content);
}
