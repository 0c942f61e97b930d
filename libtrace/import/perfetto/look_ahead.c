/* The second pass over the packets, for what the first needs sooner than the trace states it. */
#include "import/perfetto/reader.h"

enum { EXTENSIONS_PLAIN = 1, EXTENSIONS_GZIP = 2 };

struct survey {
	struct reader *reader;
	struct packet_walk walk;
};

void
trace_perfetto_extensions(struct reader *reader, struct trace_str descriptor)
{
	struct trace_proto_field fields[EXTENSIONS_GZIP + 1];
	struct trace_buf inflated = { 0 };

	LOAD(reader, descriptor, fields);
	if (!trace_proto_add_files(&reader->schema, fields[EXTENSIONS_PLAIN].bytes) ||
	    (fields[EXTENSIONS_GZIP].number != 0 &&
		(!trace_perfetto_inflate(fields[EXTENSIONS_GZIP].bytes, &inflated) ||
		    !trace_proto_add_files(&reader->schema, trace_buf_str(&inflated)))))
		reader->fault = "malformed type descriptors";
	trace_buf_free(&inflated);
}

static void
survey_sample(struct reader *reader, struct trace_str sample)
{
	struct trace_proto_field fields[SAMPLE_TID + 1];

	LOAD(reader, sample, fields);
	trace_perfetto_note_task(&reader->machine->tasks,
	    (struct task_fact){ reader->kernel_time, (int32_t)fields[SAMPLE_TID].value,
		(int32_t)fields[SAMPLE_PID].value, TASK_HINTED });
}

static void
survey_content(struct reader *reader, const struct packet *packet, struct trace_proto_field content)
{
	if (content.number == PACKET_TRACK_DESCRIPTOR)
		trace_perfetto_survey_track(reader, packet, content.bytes);
	else if (content.number == PACKET_EXTENSIONS)
		trace_perfetto_extensions(reader, content.bytes);
	else if (content.number == PACKET_FTRACE_EVENTS)
		trace_perfetto_survey_bundle(reader, content.bytes);
	else if (content.number == PACKET_PROCESS_TREE)
		trace_perfetto_survey_process_tree(reader, packet, content.bytes);
	else if (content.number == PACKET_PERF_SAMPLE)
		survey_sample(reader, content.bytes);
	else if (content.number == PACKET_SYSTEM_INFO)
		trace_perfetto_survey_system(reader, content.bytes);
	else if (content.number == PACKET_CLOCK_SYNC)
		trace_perfetto_survey_clock_sync(reader, content.bytes);
}

/* Faults are left for the main pass to report, when it comes to them. */
static int
survey_packet(void *context, struct trace_str bytes)
{
	struct survey *survey = context;
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field, content = { 0 };
	struct packet packet = { .stated_ts = TRACE_NONE };
	uint32_t machine_id = 0;

	while (trace_proto_next(&message, &field)) {
		if (field.number == PACKET_TRACK_EVENT || field.number == PACKET_EXACT)
			return 0;
		if (field.number == PACKET_TIMESTAMP)
			packet.stated_ts = (int64_t)field.value;
		else if (field.number == PACKET_TRUSTED_PID)
			packet.trusted_pid = (int32_t)field.value;
		else if (field.number == PACKET_MACHINE_ID)
			machine_id = (uint32_t)field.value;
		else if (field.wire == TRACE_PROTO_BYTES && field.number != PACKET_INTERNED_DATA &&
		    field.number != PACKET_DEFAULTS && field.number != PACKET_CLOCK_SNAPSHOT)
			content = field;
	}
	if (content.number == PACKET_ZLIB_PACKETS || content.number == PACKET_ZSTD_PACKETS)
		return trace_perfetto_walk_compressed(&survey->walk, content);
	if (!message.failed) {
		survey->reader->fault = NULL;
		trace_perfetto_enter_machine(survey->reader, machine_id);
		survey_content(survey->reader, &packet, content);
	}
	return 0;
}

void
trace_perfetto_read_ahead(struct reader *reader)
{
	struct survey survey = { reader, { .visit = survey_packet, .context = &survey } };
	struct machine *machine = reader->machine;
	const char *fault = reader->fault;
	int64_t kernel_time = reader->kernel_time;

	reader->has_looked_ahead = true;
	reader->has_failed = trace_perfetto_walk_ahead(&reader->walk, &survey.walk) < 0;
	for (size_t i = 0; i < reader->machines.count; i++)
		trace_perfetto_resolve_tasks(&reader->machines.items[i]->tasks);
	reader->machine = machine;
	reader->fault = fault;
	reader->kernel_time = kernel_time;
}
