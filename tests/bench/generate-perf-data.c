/*
 * Writes a perf.data from lines on standard input, so that tests need no recorder.
 * Usage: generate-perf-data [pipe] [compressed] [killed] [EVENT...]
 *
 *	comm|exec TIME PID TID NAME		fork TIME PID PARENT TID PARENT_TID
 *	mmap TIME PID START LEN OFFSET PATH	exit TIME PID PID TID TID
 *	sample TIME PID TID ADDRESS...		in|out|preempted TIME PID TID
 *	lost|total TIME COUNT			build-id HEX PATH		round
 *
 * Addresses with the top bit set, and the pid -1, are the kernel's. A sample may end in lists of
 * numbers with commas: ip=, if that is not its first address, count=, payload=, registers= and
 *stack=. The words that change the event are in describe_event(). With dwarf, the registers are fp,
 *sp and pc on x86-64, and fp, lr, sp and pc on arm64. Without it, arm64 has lr alone.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/codec.h"
#include "import/perf/header.h"

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 16, PERIOD = 1000, PIECE_BYTES = 50, EVENT_ID = 1 };

/* A payload is prev_pid, prev_state and next_pid, a word each. */
static const char switch_format[] = "name: sched_switch\nID: 0\n"
				    "field:long prev_pid; offset:0; size:8;\n"
				    "field:long prev_state; offset:8; size:8;\n"
				    "field:long next_pid; offset:16; size:8;\n";

static struct trace_buf records, build_ids;
static struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
	.size = sizeof(attr),
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
	    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	.sample_id_all = 1 };

static void
put_word(struct trace_buf *buf, uint64_t word)
{
	trace_buf_put(buf, &word, sizeof(word));
}

static void
put_name(struct trace_buf *buf, const char *name)
{
	trace_buf_puts(buf, name + strspn(name, " "));
	do
		trace_buf_putc(buf, '\0');
	while (buf->len % sizeof(uint64_t) != 0);
}

/* Empties body. */
static void
put_record(struct trace_buf *buf, uint32_t type, uint16_t misc, struct trace_buf *body)
{
	struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + body->len) };

	trace_buf_put(buf, &header, sizeof(header));
	trace_buf_put_str(buf, trace_buf_str(body));
	trace_buf_free(body);
}

static uint64_t
take_number(char **line)
{
	return strtoull(*line, line, 0);
}

static uint64_t
take_pair(char **line)
{
	uint32_t low = (uint32_t)take_number(line);

	return take_number(line) << 32 | low;
}

static uint16_t
mode_of(uint64_t address)
{
	return address >> 63 != 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

/* Adds the words of the list with that key to buf, and returns how many bytes they take. */
static size_t
put_list(struct trace_buf *buf, char *line, const char *key)
{
	size_t len = buf->len;

	line = strstr(line, key);
	for (line = line != NULL ? line + strlen(key) - 1 : NULL;
	     line != NULL && (*line == '=' || *line == ',');) {
		line++;
		put_word(buf, take_number(&line));
	}
	return buf->len - len;
}

static void
put_user_state(struct trace_buf *body, char *line)
{
	struct trace_buf words = { 0 };

	if ((attr.sample_type & PERF_SAMPLE_RAW) != 0) {
		uint32_t size = (uint32_t)put_list(&words, line, "payload=") + sizeof(size);

		trace_buf_put(body, &size, sizeof(size));
		trace_buf_put_str(body, trace_buf_str(&words));
		trace_buf_put(body, &(uint32_t){ 0 }, sizeof(size));
	}
	if ((attr.sample_type & PERF_SAMPLE_REGS_USER) != 0) {
		put_word(body, PERF_SAMPLE_REGS_ABI_64);
		put_list(body, line, "registers=");
	}
	if ((attr.sample_type & PERF_SAMPLE_STACK_USER) != 0) {
		size_t used = put_list(&words, line, "stack=");

		/* The room that is left holds an address of code, which must never be read. */
		put_word(&words, 0x5010);
		put_word(body, words.len);
		trace_buf_put_str(body, trace_buf_str(&words));
		put_word(body, used);
	}
	trace_buf_free(&words);
}

static void
add_sample(uint64_t time, char *line)
{
	struct trace_buf body = { 0 }, chain = { 0 };
	uint64_t task = take_pair(&line), ip = strtoull(line, NULL, 0);

	if (strstr(line, "ip=") != NULL)
		ip = strtoull(strstr(line, "ip=") + strlen("ip="), NULL, 0);
	for (uint16_t mode = 0; line[0] == ' ' && trace_is_digit(line[1]);) {
		uint64_t address = take_number(&line);

		if (mode != mode_of(address))
			put_word(
			    &chain, address >> 63 != 0 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		mode = mode_of(address);
		put_word(&chain, address);
	}

	uint64_t fields[] = { ip, task, time, 0, PERIOD };

	trace_buf_put(&body, fields, sizeof(fields));
	if ((attr.sample_type & PERF_SAMPLE_READ) != 0) {
		put_word(&body, 1);
		put_list(&body, line, "count=");
		put_word(&body, EVENT_ID);
	}
	put_word(&body, chain.len / sizeof(uint64_t));
	trace_buf_put_str(&body, trace_buf_str(&chain));
	put_user_state(&body, line);
	trace_buf_free(&chain);
	put_record(&records, PERF_RECORD_SAMPLE, mode_of(ip), &body);
}

static const struct kind {
	const char *name;
	const char *fields; /* a pair of ids, a task for the trailer, one id, a number, 0, a name */
	uint32_t type;
	uint16_t misc;
} kinds[] = {
	{ "comm", "ps", PERF_RECORD_COMM, 0 },
	{ "exec", "ps", PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC },
	{ "fork", "pp0", PERF_RECORD_FORK, 0 },
	{ "exit", "pp0", PERF_RECORD_EXIT, 0 },
	{ "mmap", "innn0000s", PERF_RECORD_MMAP2, 0 },
	{ "in", "t", PERF_RECORD_SWITCH, 0 },
	{ "out", "t", PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT },
	{ "preempted", "t", PERF_RECORD_SWITCH,
	    PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT },
	{ "lost", "0n", PERF_RECORD_LOST, 0 },
	{ "total", "n", PERF_RECORD_LOST_SAMPLES, 0 },
};

static void
add_other(const struct kind *kind, uint64_t time, char *line)
{
	struct trace_buf body = { 0 };
	uint16_t misc = kind->misc;
	uint64_t task = 0;

	for (const char *field = kind->fields; *field != '\0'; field++) {
		if (*field == 'i')
			misc = mode_of(strtoull(line, NULL, 0));
		if (*field == 't')
			task = take_pair(&line);
		else if (*field == 's')
			put_name(&body, line);
		else if (*field == 'p')
			put_word(&body, take_pair(&line));
		else
			put_word(&body, *field == '0' ? 0 : take_number(&line));
	}
	trace_buf_put(&body, (uint64_t[]){ task, time, 0 }, 3 * sizeof(uint64_t));
	put_record(&records, kind->type, misc, &body);
}

static void
add_build_id(char *line)
{
	struct trace_buf body = { 0 };
	char entry[28] = { 0 };

	for (size_t at = 4; *line != ' '; line += 2)
		entry[at++] = (char)strtoul((char[]){ line[0], line[1], '\0' }, NULL, 16);
	trace_buf_put(&body, entry, sizeof(entry));
	put_name(&body, line);
	put_record(&build_ids, TRACE_PERF_BUILD_ID, PERF_RECORD_MISC_USER, &body);
}

static void
add_line(char *line)
{
	const char *name = strsep(&line, " ");

	if (strcmp(name, "round") == 0) {
		put_record(&records, TRACE_PERF_FINISHED_ROUND, 0, &(struct trace_buf){ 0 });
	} else if (strcmp(name, "build-id") == 0) {
		add_build_id(line);
	} else if (line != NULL) {
		uint64_t time = take_number(&line);

		if (strcmp(name, "sample") == 0)
			add_sample(time, line);
		for (size_t i = 0; i < TRACE_COUNT_OF(kinds); i++) {
			if (strcmp(name, kinds[i].name) == 0)
				add_other(&kinds[i], time, line);
		}
	}
}

/* In small pieces, so that records straddle them. */
static void
compress_records(void)
{
	struct trace_buf packed = { 0 }, piece = { 0 };

	trace_compress(TRACE_ZSTD, trace_buf_str(&records), &packed);
	records.len = 0;
	for (size_t at = 0; at < packed.len; at += PIECE_BYTES) {
		trace_buf_put(&piece, packed.bytes + at, TRACE_MIN(PIECE_BYTES, packed.len - at));
		put_record(&records, TRACE_PERF_COMPRESSED, 0, &piece);
	}
	trace_buf_free(&packed);
}

static void
put_pipe(struct trace_buf *out)
{
	struct trace_buf body = { 0 };

	put_word(out, 2 * sizeof(uint64_t));
	trace_buf_put(&body, &attr, sizeof(attr));
	put_word(&body, EVENT_ID);
	put_record(out, TRACE_PERF_ATTR, 0, &body);
	if (attr.type == PERF_TYPE_TRACEPOINT) {
		put_word(&body, sizeof(switch_format));
		put_record(out, TRACE_PERF_TRACING_DATA, 0, &body);
		trace_buf_put(out, switch_format, sizeof(switch_format));
	}
	trace_buf_put_str(out, trace_buf_str(&build_ids));
	trace_buf_put_str(out, trace_buf_str(&records));
}

static void
put_file(struct trace_buf *out, bool is_killed)
{
	uint64_t attr_bytes = sizeof(attr) + SECTION_BYTES, data = FILE_HEADER_BYTES + attr_bytes;
	uint64_t header[12] = { FILE_HEADER_BYTES, attr_bytes, FILE_HEADER_BYTES, attr_bytes, data,
		is_killed ? 0 : records.len, 0, 0, 1 << 2 };

	trace_buf_put(out, header, sizeof(header));
	trace_buf_put(out, &attr, sizeof(attr));
	trace_buf_put(out, (uint64_t[2]){ 0 }, SECTION_BYTES);
	trace_buf_put_str(out, trace_buf_str(&records));
	if (is_killed)
		return;
	put_word(out, out->len + SECTION_BYTES);
	put_word(out, build_ids.len);
	trace_buf_put_str(out, trace_buf_str(&build_ids));
}

static bool
has_word(char **words, const char *word)
{
	while (*words != NULL && strcmp(*words, word) != 0)
		words++;
	return *words != NULL;
}

/* group and tracepoint need the pipe form. */
static void
describe_event(char **words)
{
	bool is_arm64 = has_word(words, "arm64");

	attr.precise_ip = has_word(words, "precise");
	attr.enable_on_exec = has_word(words, "command");
	attr.context_switch = has_word(words, "switch-events");
	if (has_word(words, "context-switches"))
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	if (has_word(words, "off-cpu"))
		attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	if (has_word(words, "tracepoint")) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.sample_type |= PERF_SAMPLE_RAW;
	}
	if (has_word(words, "group")) {
		attr.inherit = 1;
		attr.sample_type |= PERF_SAMPLE_READ;
		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	}
	if (has_word(words, "dwarf")) {
		attr.sample_type |= PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = is_arm64 ? 0xfULL << 29
		    : has_word(words, "riscv")   ? UINT32_MAX
						 : 0x1c0;
	} else if (is_arm64) {
		attr.sample_regs_user = 1 << 30;
	}
	if (attr.sample_regs_user != 0)
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
}

int
main(int argc, char *argv[])
{
	struct trace_buf out = { 0 };
	char line[4096];

	(void)argc;
	describe_event(argv);
	while (fgets(line, sizeof(line), stdin) != NULL) {
		line[strcspn(line, "\n")] = '\0';
		add_line(line);
	}
	if (has_word(argv, "compressed"))
		compress_records();
	trace_buf_puts(&out, "PERFILE2");
	if (has_word(argv, "pipe"))
		put_pipe(&out);
	else
		put_file(&out, has_word(argv, "killed"));

	bool is_written = fwrite(out.bytes, out.len, 1, stdout) == 1;

	trace_buf_free(&out);
	return !is_written;
}
