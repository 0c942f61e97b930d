/*
 * Turns ftrace text, such as generate-ftrace's, into a trace.dat of version 6. It knows switches,
 * wakings, markers, interrupts and lost events, and two forms of its own for function_graph:
 * "funcgraph_entry: DEPTH" and "funcgraph_exit: DEPTH NANOSECONDS", both of the function
 * "level_DEPTH".
 */
#include <stdio.h>

#include "import/common/scan.h"
#include "import/common/sched_text.h"
#include "import/ftrace/line.h"

enum { CPUS = 8, PAGE_BYTES = 4096, PAGE_HEADER_BYTES = 16, MAX_DELTA = 1 << 27, LEVELS = 4 };
enum { PRINT = 1, ENTRY, EXIT, SWITCH, WAKING, IRQ_ENTRY, IRQ_EXIT, TYPES };
enum { MARKER_ADDRESS = 0x1000, FIRST_LEVEL_ADDRESS = 0x2000, FUNCTION_BYTES = 0x100 };

enum { CLOCK_OPTION = 4 };

#define CLOCK "[local]\n"
#define FIELD(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:1;\n"

static const struct {
	const char *name, *fields, *format;
} types[TYPES] = {
	[PRINT] = { "print", FIELD("unsigned long ip", 8, 8) FIELD("char buf[]", 16, 0),
	    "\"%ps: %s\", (void *)REC->ip, REC->buf" },
	[ENTRY] = { "funcgraph_entry", FIELD("unsigned long func", 8, 8) FIELD("int depth", 16, 4),
	    "\"--> %ps\", (void *)REC->func" },
	[EXIT] = { "funcgraph_exit",
	    FIELD("unsigned long func", 8, 8) FIELD("int depth", 16, 4) FIELD(
		"unsigned long long calltime", 20, 8) FIELD("unsigned long long rettime", 28, 8),
	    "\"<-- %ps\", (void *)REC->func" },
	[SWITCH] = { "sched_switch",
	    FIELD("char prev_comm[16]", 8, 16) FIELD("pid_t prev_pid", 24, 4) FIELD("int prev_prio",
		28, 4) FIELD("long prev_state", 32, 8) FIELD("char next_comm[16]", 40, 16)
		FIELD("pid_t next_pid", 56, 4) FIELD("int next_prio", 60, 4),
	    "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d "
	    "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state & 255 ? "
	    "__print_flags(REC->prev_state & 255, \"|\", {1, \"S\"}, {2, \"D\"}, {4, \"T\"}, {8, \"t\"}, "
	    "{16, \"X\"}, {32, \"Z\"}, {64, \"P\"}, {128, \"I\"}) : \"R\", "
	    "REC->prev_state & 256 ? \"+\" : \"\", REC->next_comm, REC->next_pid, REC->next_prio" },
	[WAKING] = { "sched_waking",
	    FIELD("char comm[16]", 8, 16) FIELD("pid_t pid", 24, 4) FIELD("int prio", 28, 4)
		FIELD("int target_cpu", 32, 4),
	    "\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu" },
	[IRQ_ENTRY] = { "irq_handler_entry",
	    FIELD("int irq", 8, 4) FIELD("__data_loc char[] name", 12, 4),
	    "\"irq=%d name=%s\", REC->irq, __get_str(name)" },
	[IRQ_EXIT] = { "irq_handler_exit", FIELD("int irq", 8, 4) FIELD("int ret", 12, 4),
	    "\"irq=%d ret=%s\", REC->irq, REC->ret ? \"handled\" : \"unhandled\"" },
};

static struct cpu {
	struct trace_buf pages;
	size_t used;  /* of the last page, after its header */
	int64_t last; /* the time of its last record */
	int64_t lost; /* events, before the next record */
} cpus[CPUS];

static struct trace_buf file, record, comms, text;
static struct trace_map known_tids;

static void
put(struct trace_buf *buf, uint64_t number, size_t bytes)
{
	trace_buf_put(buf, &(uint64_t){ htole64(number) }, bytes);
}

static void
pad(struct trace_buf *buf, size_t multiple)
{
	while (buf->len % multiple != 0)
		trace_buf_putc(buf, '\0');
}

static void
put_task(struct trace_str name, int32_t tid)
{
	char comm[16] = { 0 };

	trace_copy(comm, (struct trace_str){ name.bytes, TRACE_MIN(name.len, sizeof(comm) - 1) });
	trace_buf_put(&record, comm, sizeof(comm));
	put(&record, (uint32_t)tid, 4);
	put(&record, 120, 4);
}

static uint64_t
bits_of(trace_task_state state)
{
	const char *letters = "SDTtXZPI", *letter = strchr(letters, (char)state);

	return letter != NULL ? 1U << (letter - letters) : state == TRACE_TASK_PREEMPTED ? 256 : 0;
}

/* Fills in the record after its common fields, and gives its type; 0 for a line of no known kind.
 */
static int
put_fields(const struct trace_ftrace_line *line)
{
	struct trace_str rest = line->payload, name;
	struct trace_switch_text parsed;
	int32_t number = 0;
	int64_t dur = 0;

	if (trace_str_is(line->name, "sched_switch") && trace_parse_switch(rest, &parsed)) {
		put_task(parsed.prev_name, parsed.change.prev_tid);
		put(&record, bits_of(parsed.change.prev_state), 8);
		put_task(parsed.next_name, parsed.change.next_tid);
		return SWITCH;
	}
	if (trace_str_is(line->name, "sched_waking") && trace_parse_waking(rest, &number, &name)) {
		put_task(name, number);
		put(&record, 0, 4);
		return WAKING;
	}
	if (trace_str_is(line->name, "tracing_mark_write")) {
		put(&record, MARKER_ADDRESS, 8);
		trace_buf_printf(&record, "%.*s\n%c", (int)rest.len, rest.bytes, '\0');
		return PRINT;
	}
	if (trace_scan_text(&rest, TRACE_STR("irq=")) && trace_scan_int(&rest, &number)) {
		bool is_entry = trace_scan_text(&rest, TRACE_STR(" name="));

		put(&record, (uint32_t)number, 4);
		put(&record, is_entry ? (rest.len + 1) << 16 | 16 : 1, 4);
		if (is_entry)
			trace_buf_printf(&record, "%.*s%c", (int)rest.len, rest.bytes, '\0');
		return is_entry ? IRQ_ENTRY : IRQ_EXIT;
	}
	if (!trace_str_starts_with(line->name, TRACE_STR("funcgraph")) ||
	    !trace_scan_int(&rest, &number))
		return 0;
	put(&record, FIRST_LEVEL_ADDRESS + (uint64_t)number * FUNCTION_BYTES, 8);
	put(&record, (uint32_t)number, 4);
	if (!trace_scan_char(&rest, ' ') || !trace_scan_digits(&rest, &dur))
		return ENTRY;
	put(&record, (uint64_t)(line->ts - dur), 8);
	put(&record, (uint64_t)line->ts, 8);
	return EXIT;
}

/* A page has its time and the length of its records. A count of lost events may follow them. */
static void
append_record(struct cpu *cpu, int64_t ts)
{
	struct trace_buf *pages = &cpu->pages;

	if (pages->len == 0 || cpu->lost > 0 || ts - cpu->last >= MAX_DELTA ||
	    PAGE_HEADER_BYTES + cpu->used + 16 + record.len > PAGE_BYTES) {
		pad(pages, PAGE_BYTES);
		put(pages, (uint64_t)ts, 8);
		put(pages, 0, 8);
		cpu->used = 0;
		cpu->last = ts;
	}

	size_t start = pages->len, length_at = start - cpu->used - 8;
	bool is_short = record.len <= 28 * 4;

	put(pages, (uint64_t)(ts - cpu->last) << 5 | (is_short ? record.len / 4 : 0), 4);
	if (!is_short)
		put(pages, record.len + 4, 4);
	trace_buf_put_str(pages, trace_buf_str(&record));
	cpu->used += pages->len - start;
	cpu->last = ts;
	memcpy(pages->bytes + length_at,
	    &(uint32_t){ htole32(cpu->used | (cpu->lost > 0 ? 3U << 30 : 0)) }, 4);
	if (cpu->lost > 0) {
		put(pages, (uint64_t)cpu->lost, 8);
		cpu->used = PAGE_BYTES;
	}
	cpu->lost = 0;
}

static void
take_line(struct trace_str line_text)
{
	struct trace_ftrace_line line;
	int64_t lost;

	if (trace_ftrace_parse_loss(line_text, &line.cpu, &lost))
		cpus[line.cpu % CPUS].lost = lost;
	if (!trace_ftrace_parse_line(line_text, &line))
		return;
	record.len = 0;
	put(&record, (uint64_t)line.tid << 32, 8);

	int type = put_fields(&line);

	record.bytes[0] = (char)type;
	pad(&record, 4);
	append_record(&cpus[line.cpu % CPUS], line.ts);
	if (line.tid != 0 && trace_map_put(&known_tids, trace_key_of_id(line.tid))->number++ == 0)
		trace_buf_printf(
		    &comms, "%d %.*s\n", line.tid, (int)line.comm.len, line.comm.bytes);
}

/* Moves a text to the file, after its length in so many bytes. */
static void
put_text(struct trace_buf *from, size_t length_bytes)
{
	put(&file, from->len, length_bytes);
	trace_buf_put_str(&file, trace_buf_str(from));
	from->len = 0;
}

static void
put_types(int first, int end)
{
	put(&file, (uint64_t)(end - first), 4);
	for (int type = first; type < end; type++) {
		trace_buf_printf(&text,
		    "name: %s\nID: %d\nformat:\n" FIELD("unsigned short common_type", 0, 2)
			FIELD("unsigned char common_flags", 2, 1)
			    FIELD("unsigned char common_preempt_count", 3, 1)
				FIELD("int common_pid", 4, 4) "\n%s\nprint fmt: %s\n",
		    types[type].name, type, types[type].fields, types[type].format);
		put_text(&text, 8);
	}
}

static void
put_headers(void)
{
	trace_buf_put_str(&file, TRACE_STR("\x17\x08\x44tracing6\0\0\x08"));
	put(&file, PAGE_BYTES, 4);
	trace_buf_put_str(&file, TRACE_STR("header_page\0"));
	trace_buf_puts(&text,
	    FIELD("u64 timestamp", 0, 8) FIELD("local_t commit", 8, 8)
		FIELD("char data", 16, 4080));
	put_text(&text, 8);
	trace_buf_put_str(&file, TRACE_STR("header_event\0"));
	trace_buf_puts(&text, "# compressed entry header\n");
	put_text(&text, 8);
	put_types(PRINT, SWITCH);
	put(&file, 1, 4);
	trace_buf_put_str(&file, TRACE_STR("sched\0"));
	put_types(SWITCH, TYPES);
	trace_buf_printf(&text, "%x t tracing_mark_write\n", MARKER_ADDRESS);
	for (int level = 0; level < LEVELS; level++)
		trace_buf_printf(
		    &text, "%x t level_%d\n", FIRST_LEVEL_ADDRESS + level * FUNCTION_BYTES, level);
	put_text(&text, 4);
	put_text(&text, 4); /* trace_printk()'s formats */
	put_text(&comms, 8);
	put(&file, CPUS, 4);
	trace_buf_put_str(&file, TRACE_STR("options  \0"));
	put(&file, CLOCK_OPTION, 2);
	put(&file, sizeof(CLOCK), 4);
	trace_buf_put(&file, CLOCK, sizeof(CLOCK));
	put(&file, 0, 2);
	trace_buf_put_str(&file, TRACE_STR("flyrecord\0"));

	size_t offset =
	    (file.len + CPUS * 16 + 8 + strlen(CLOCK) + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;

	for (int cpu = 0; cpu < CPUS; offset += cpus[cpu++].pages.len) {
		pad(&cpus[cpu].pages, PAGE_BYTES);
		put(&file, offset, 8);
		put(&file, cpus[cpu].pages.len, 8);
	}
	trace_buf_puts(&text, CLOCK);
	put_text(&text, 8);
	pad(&file, PAGE_BYTES);
}

int
main(void)
{
	static char line[1024];

	while (fgets(line, sizeof(line), stdin) != NULL)
		take_line((struct trace_str){ line, strcspn(line, "\n") });
	put_headers();
	(void)fwrite(file.bytes, 1, file.len, stdout);
	for (int cpu = 0; cpu < CPUS; cpu++)
		(void)fwrite(trace_buf_str(&cpus[cpu].pages).bytes, 1, cpus[cpu].pages.len, stdout);
	return fclose(stdout) == 0 ? 0 : 1;
}
