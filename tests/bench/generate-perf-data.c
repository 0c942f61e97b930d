/*
 * Writes a perf.data from lines on standard input, so that tests need no recorder.
 * Usage: generate-perf-data [pipe] [compressed] [killed] [dwarf]
 *
 *	comm|exec TIME PID TID NAME		fork TIME PID PARENT TID PARENT_TID
 *	mmap TIME PID START LEN OFFSET PATH	exit TIME PID PID TID TID
 *	sample TIME PID TID ADDRESS...		in|out TIME PID TID
 *	lost|total TIME COUNT			build-id HEX PATH		round
 *
 * Addresses with the top bit set, and the pid -1, are the kernel's.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/codec.h"
#include "import/perf/header.h"

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 16, PERIOD = 1000, PIECE_BYTES = 50 };

static struct trace_buf records, build_ids;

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

static void
add_sample(uint64_t time, char *line)
{
	struct trace_buf body = { 0 }, chain = { 0 };
	uint64_t task = take_pair(&line), ip = strtoull(line, NULL, 0);

	for (uint16_t mode = 0; *line != '\0';) {
		uint64_t address = take_number(&line);

		if (mode != mode_of(address))
			put_word(
			    &chain, address >> 63 != 0 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		mode = mode_of(address);
		put_word(&chain, address);
	}

	uint64_t fields[] = { ip, task, time, 0, PERIOD, chain.len / sizeof(uint64_t) };

	trace_buf_put(&body, fields, sizeof(fields));
	trace_buf_put_str(&body, trace_buf_str(&chain));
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
put_pipe(struct trace_buf *out, const struct perf_event_attr *attr)
{
	struct trace_buf body = { 0 };

	put_word(out, 2 * sizeof(uint64_t));
	trace_buf_put(&body, attr, sizeof(*attr));
	put_record(out, TRACE_PERF_ATTR, 0, &body);
	trace_buf_put_str(out, trace_buf_str(&build_ids));
	trace_buf_put_str(out, trace_buf_str(&records));
}

static void
put_file(struct trace_buf *out, const struct perf_event_attr *attr, bool is_killed)
{
	uint64_t attr_bytes = sizeof(*attr) + SECTION_BYTES, data = FILE_HEADER_BYTES + attr_bytes;
	uint64_t header[12] = { FILE_HEADER_BYTES, attr_bytes, FILE_HEADER_BYTES, attr_bytes, data,
		is_killed ? 0 : records.len, 0, 0, 1 << 2 };

	trace_buf_put(out, header, sizeof(header));
	trace_buf_put(out, attr, sizeof(*attr));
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

int
main(int argc, char *argv[])
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
		    (has_word(argv, "dwarf") ? PERF_SAMPLE_STACK_USER : 0),
		.sample_id_all = 1 };
	struct trace_buf out = { 0 };
	char line[4096];

	(void)argc;
	while (fgets(line, sizeof(line), stdin) != NULL) {
		line[strcspn(line, "\n")] = '\0';
		add_line(line);
	}
	if (has_word(argv, "compressed"))
		compress_records();
	trace_buf_puts(&out, "PERFILE2");
	if (has_word(argv, "pipe"))
		put_pipe(&out, &attr);
	else
		put_file(&out, &attr, has_word(argv, "killed"));

	bool is_written = fwrite(out.bytes, out.len, 1, stdout) == 1;

	trace_buf_free(&out);
	return !is_written;
}
