#include "import/ftrace/dat_text.h"

#include <inttypes.h>

#include "base/limits.h"
#include "import/common/scan.h"
#include "import/common/sched_text.h"
#include "import/ftrace/line.h"

enum {
	MAX_FIELDS = 7,
	COMMON_BYTES = 8, /* every record starts with a 16-bit type, flags and a 32-bit tid */
	COMM_BYTES = 15,
	MAX_PAYLOAD_BYTES = 16 << 10,
	MAX_COMMS = 1 << 18,
	NS_PER_SECOND = 1000000000,
};

/* A record, and the fields that its printer asked for. */
struct record {
	struct trace_dat_printer *printer;
	struct tep_record *raw;
	const struct layout *layout;
	struct trace_buf *out;
};

/* How to print the records of one type. */
struct layout {
	struct trace_str name;
	void (*print)(const struct record *record);
	const struct tep_format_field *fields[MAX_FIELDS];
	int64_t least_size; /* of a record that has those fields */
};

/* As tep_read_number(), but inline: there are ten numbers in a switch. */
static inline uint64_t
read_number(
    const struct trace_dat_printer *printer, const struct tep_record *raw, int offset, int size)
{
	const char *bytes = (const char *)raw->data + offset;
	uint16_t half;
	uint32_t word;
	uint64_t wide;

	switch (size) {
	case sizeof(half):
		memcpy(&half, bytes, sizeof(half));
		return printer->is_big_endian ? be16toh(half) : le16toh(half);
	case sizeof(word):
		memcpy(&word, bytes, sizeof(word));
		return printer->is_big_endian ? be32toh(word) : le32toh(word);
	case sizeof(wide):
		memcpy(&wide, bytes, sizeof(wide));
		return printer->is_big_endian ? be64toh(wide) : le64toh(wide);
	default:
		return size == 1 ? (uint8_t)*bytes : 0;
	}
}

static int64_t
number_at(const struct record *record, size_t index)
{
	const struct tep_format_field *field = record->layout->fields[index];
	uint64_t bits = read_number(record->printer, record->raw, field->offset, field->size);

	return field->size == 4 && (field->flags & TEP_FIELD_IS_SIGNED) != 0 ? (int32_t)bits
									     : (int64_t)bits;
}

/* An array of characters, or with size 0 all that is left of the record. */
static struct trace_str
string_at(const struct record *record, size_t index)
{
	const struct tep_format_field *field = record->layout->fields[index];
	const char *bytes = (char *)record->raw->data + field->offset;

	return (struct trace_str){ bytes,
		strnlen(bytes,
		    (size_t)(field->size > 0 ? field->size : record->raw->size - field->offset)) };
}

/* Text from a trace must not start a line of its own. */
static void
put_on_line(struct trace_buf *out, struct trace_str text)
{
	size_t len = TRACE_MIN(text.len, MAX_PAYLOAD_BYTES);
	char *to = trace_buf_room(out, len);

	while (len > 0 && text.bytes[len - 1] == '\n')
		len--;
	trace_copy(to, (struct trace_str){ text.bytes, len });
	for (char *at = to; (at = memchr(at, '\n', (size_t)(to + len - at))) != NULL;)
		*at = ' ';
	out->len += len;
}

static void
put_digits(struct trace_buf *out, uint64_t value, size_t count)
{
	char *to = trace_buf_room(out, count);

	for (size_t i = count; i-- > 0; value /= 10)
		to[i] = (char)('0' + value % 10);
	out->len += count;
}

static struct trace_str
print_with_library(const struct record *record)
{
	struct trace_dat_printer *printer = record->printer;

	printer->lib.trace_seq_reset(&printer->printed);
	printer->lib.tep_print_event(
	    printer->tep, &printer->printed, record->raw, "%s", TEP_PRINT_INFO);

	struct trace_str text = { printer->printed.buffer, printer->printed.len };

	/* Where it cannot follow a print format, the library lists the fields after this mark. */
	trace_scan_text(&text, TRACE_STR("[FAILED TO PARSE] "));
	return text;
}

static void
print_other(const struct record *record)
{
	struct trace_str bytes = { record->raw->data, (size_t)record->raw->size };
	uint64_t hash = trace_hash_mix(
	    trace_hash(trace_str_after(bytes, COMMON_BYTES)), (uintptr_t)record->layout);
	struct trace_dat_payload *payload =
	    &record->printer->recent[hash % TRACE_COUNT_OF(record->printer->recent)];

	if (payload->hash != hash) {
		payload->hash = hash;
		payload->text.len = 0;
		put_on_line(&payload->text, print_with_library(record));
	}
	trace_buf_put_str(record->out, trace_buf_str(&payload->text));
}

/* The fields from first on are a comm, a tid and a priority, and get these keys. */
static inline void
put_task(const struct record *record, size_t first, struct trace_str comm, struct trace_str tid,
    struct trace_str priority)
{
	trace_buf_put_str(record->out, comm);
	put_on_line(record->out, string_at(record, first));
	trace_buf_put_str(record->out, tid);
	trace_buf_put_int(record->out, number_at(record, first + 1));
	trace_buf_put_str(record->out, priority);
	trace_buf_put_int(record->out, number_at(record, first + 2));
}

/*
 * The bits of a state change from kernel to kernel, and only the print format knows their letters.
 */
static void
print_switch(const struct record *record)
{
	struct trace_map_slot *state = trace_map_put(
	    &record->printer->states, trace_hash_mix(0, (uint64_t)number_at(record, 3)));
	struct trace_switch_text parsed;
	char letters[4];

	if (state->number == 0 && trace_parse_switch(print_with_library(record), &parsed))
		state->number = parsed.change.prev_state;
	if (state->number == 0)
		state->number = trace_task_state_of_bits((uint64_t)number_at(record, 3));
	put_task(
	    record, 0, TRACE_STR("prev_comm="), TRACE_STR(" prev_pid="), TRACE_STR(" prev_prio="));
	trace_buf_put_str(record->out, TRACE_STR(" prev_state="));
	put_on_line(record->out, trace_task_state_text((trace_task_state)state->number, letters));
	put_task(record, 4, TRACE_STR(" ==> next_comm="), TRACE_STR(" next_pid="),
	    TRACE_STR(" next_prio="));
}

static void
print_waking(const struct record *record)
{
	put_task(record, 0, TRACE_STR("comm="), TRACE_STR(" pid="), TRACE_STR(" prio="));
}

static void
put_function(const struct record *record, size_t index)
{
	uint64_t address = (uint64_t)number_at(record, index);
	const char *name = record->printer->lib.tep_find_function(record->printer->tep, address);

	if (name != NULL)
		put_on_line(record->out, trace_str_of(name));
	else
		trace_buf_printf(record->out, "0x%" PRIx64, address);
}

static void
print_message(const struct record *record)
{
	put_function(record, 0);
	trace_buf_put_str(record->out, TRACE_STR(": "));
	put_on_line(record->out, string_at(record, 1));
}

static void
print_function(const struct record *record)
{
	put_function(record, 0);
	trace_buf_put_str(record->out, TRACE_STR(" <-- "));
	put_function(record, 1);
}

static void
put_indent(const struct record *record)
{
	trace_buf_put_str(record->out, TRACE_STR("| "));
	trace_buf_put_spaces(
	    record->out, 2 * TRACE_MIN((uint64_t)number_at(record, 1), MAX_PAYLOAD_BYTES));
}

static void
print_entry(const struct record *record)
{
	put_indent(record);
	put_function(record, 0);
	trace_buf_put_str(record->out, TRACE_STR("() {"));
}

/* The exit names its function, since under tracing_thresh there is no entry to do so. */
static void
print_exit(const struct record *record)
{
	uint64_t dur = (uint64_t)number_at(record, 3) - (uint64_t)number_at(record, 2);

	trace_buf_put_int(record->out, (int64_t)(dur / 1000));
	trace_buf_putc(record->out, '.');
	put_digits(record->out, dur % 1000, 3);
	trace_buf_put_str(record->out, TRACE_STR(" us "));
	put_indent(record);
	trace_buf_put_str(record->out, TRACE_STR("} /* "));
	put_function(record, 0);
	trace_buf_put_str(record->out, TRACE_STR(" */"));
}

static const struct usual_event {
	const char *name;
	void (*print)(const struct record *record);
	const char *fields[MAX_FIELDS];
} usual_events[] = {
	{ "sched_switch", print_switch,
	    { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid",
		"next_prio" } },
	{ "sched_waking", print_waking, { "comm", "pid", "prio" } },
	{ "sched_wakeup", print_waking, { "comm", "pid", "prio" } },
	{ "sched_wakeup_new", print_waking, { "comm", "pid", "prio" } },
	{ "print", print_message, { "ip", "buf" } },
	{ "function", print_function, { "ip", "parent_ip" } },
	{ "funcgraph_entry", print_entry, { "func", "depth" } },
	{ "funcgraph_exit", print_exit, { "func", "depth", "calltime", "rettime" } },
};

/* False if this kernel's event lacks one of the fields, or keeps it elsewhere in the record. */
static bool
find_fields(const struct trace_dat_printer *printer, struct tep_event *event,
    const struct usual_event *usual, struct layout *layout)
{
	for (size_t i = 0; i < MAX_FIELDS && usual->fields[i] != NULL; i++) {
		const struct tep_format_field *field =
		    printer->lib.tep_find_field(event, usual->fields[i]);

		if (field == NULL || (field->flags & TEP_FIELD_IS_DYNAMIC) != 0 ||
		    field->offset < 0 || field->size < 0)
			return false;
		layout->fields[i] = field;
		layout->least_size =
		    TRACE_MAX(layout->least_size, (int64_t)field->offset + field->size);
	}
	return true;
}

/* NULL for a type that the file does not describe. */
static const struct layout *
layout_of(struct trace_dat_printer *printer, int type)
{
	const struct layout *known = trace_map_get(&printer->layouts, trace_key_of_id(type));
	struct tep_event *event =
	    known == NULL ? printer->lib.tep_find_event(printer->tep, type) : NULL;

	if (event == NULL || event->name == NULL)
		return known;

	struct layout *layout = TRACE_NEW(struct layout);

	*layout = (struct layout){ .name = trace_str_of(event->name), .print = print_other };
	for (size_t i = 0; i < TRACE_COUNT_OF(usual_events); i++) {
		if (strcmp(event->name, usual_events[i].name) == 0 &&
		    find_fields(printer, event, &usual_events[i], layout))
			layout->print = usual_events[i].print;
	}
	return trace_map_put(&printer->layouts, trace_key_of_id(type))->object = layout;
}

/* "COMM-TID [", with the comm padded as the kernel does, so that no comm can be misread. */
static void
put_thread(struct trace_dat_printer *printer, int32_t tid, struct trace_buf *text)
{
	const struct trace_buf *known = trace_map_get(&printer->comms, trace_key_of_id(tid));
	size_t start = text->len;

	if (known != NULL) {
		trace_buf_put_str(text, trace_buf_str(known));
		return;
	}

	struct trace_str comm =
	    trace_str_of(printer->lib.tep_data_comm_from_pid(printer->tep, tid));

	comm.len = TRACE_MIN(comm.len, COMM_BYTES);
	trace_buf_put_spaces(text, COMM_BYTES + 1 - comm.len);
	put_on_line(text, comm);
	trace_buf_printf(text, "-%" PRId32 " [", tid);
	if (printer->comms.count < MAX_COMMS) {
		struct trace_buf *copy = TRACE_NEW(struct trace_buf);

		trace_buf_put(copy, text->bytes + start, text->len - start);
		trace_map_put(&printer->comms, trace_key_of_id(tid))->object = copy;
	}
}

void
trace_dat_printer_init(struct trace_dat_printer *printer, struct tep_handle *tep)
{
	printer->lib = trace_dat_library();
	printer->tep = tep;
	printer->is_big_endian = printer->lib.tep_is_file_bigendian(tep);
	printer->lib.trace_seq_init(&printer->printed);
}

const char *
trace_dat_print(struct trace_dat_printer *printer, struct tep_record *raw, struct trace_buf *text)
{
	if (raw->missed_events != 0)
		trace_buf_printf(text, "CPU:%d [LOST %lld EVENTS]\n", raw->cpu,
		    TRACE_MAX(raw->missed_events, 1));
	if (raw->size < COMMON_BYTES || raw->size > TRACE_MAX_EVENT_BYTES)
		return "its size is impossible";

	const struct layout *layout = layout_of(printer, (int)read_number(printer, raw, 0, 2));
	int32_t tid = (int32_t)read_number(printer, raw, 4, 4);

	if (layout == NULL)
		return "the file does not describe its type";
	if (raw->size < layout->least_size)
		return "it is too short for its fields";
	if (tid < 0 || raw->ts > INT64_MAX || raw->cpu < 0 || raw->cpu >= TRACE_FTRACE_MAX_CPUS)
		return "its thread, time or CPU is out of range";
	put_thread(printer, tid, text);
	trace_buf_put_int(text, raw->cpu);
	trace_buf_put_str(text, TRACE_STR("] "));
	trace_buf_put_int(text, (int64_t)(raw->ts / NS_PER_SECOND));
	trace_buf_putc(text, '.');
	put_digits(text, raw->ts % NS_PER_SECOND, 9);
	trace_buf_put_str(text, TRACE_STR(": "));
	trace_buf_put_str(text, layout->name);
	trace_buf_put_str(text, TRACE_STR(": "));
	layout->print(&(struct record){ printer, raw, layout, text });
	trace_buf_putc(text, '\n');
	return NULL;
}
