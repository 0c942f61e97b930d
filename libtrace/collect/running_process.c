#include "collect/running_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "import/common/scan.h"
#include "symbols/lists.h"

enum {
	MAX_LISTINGS = 8, /* of the threads; a process may start new ones without end */
	STACK_BYTES = 256 << 10,
	PATH_BYTES = 80,
};

/* Replaces the content of buf. */
static bool
read_thread_file(const struct trace_running_process *process, int32_t tid, const char *name,
    struct trace_buf *buf)
{
	buf->len = 0;
	return trace_slurp(trace_open_regular("/proc/%d/task/%d/%s", process->pid, tid, name), buf);
}

/* Returns how many it found, or -1. followed holds the tids that were found before. */
static int
follow_new_threads(struct trace_running_process *process, struct trace_perf_events *events,
    struct trace_map *followed, struct trace_diagnostics *diag)
{
	char path[PATH_BYTES];
	size_t first = process->tids.count;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", process->pid);

	DIR *threads = opendir(path);

	if (threads == NULL)
		return trace_fail_errno(diag, "process %d: cannot list its threads", process->pid);
	for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
		struct trace_str name = trace_str_of(entry->d_name);
		int32_t tid;

		if (trace_scan_int(&name, &tid) &&
		    trace_map_put(followed, trace_key_of_id(tid))->number++ == 0)
			*TRACE_PUSH(process->tids) = tid;
	}
	closedir(threads);
	for (size_t i = first; i < process->tids.count; i++) {
		if (trace_perf_events_follow(events, process->tids.items[i], diag) < 0)
			return -1;
	}
	return (int)(process->tids.count - first);
}

/* Returns a path to the file that lasts as long as the process struct, or NULL if fd is -1. */
static char *
pin(struct trace_running_process *process, int fd)
{
	if (fd < 0)
		return NULL;
	*TRACE_PUSH(process->fds) = fd;
	return trace_asprintf("/proc/self/fd/%d", fd);
}

static bool
shares_with_us(int32_t pid, const char *name)
{
	char path[PATH_BYTES];
	struct stat ours, theirs;

	(void)snprintf(path, sizeof(path), "/proc/self/%s", name);
	if (stat(path, &ours) != 0)
		return true;
	(void)snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return stat(path, &theirs) != 0 ||
	    (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

static void
find_root(struct trace_running_process *process)
{
	char path[PATH_BYTES];

	if (shares_with_us(process->pid, "ns/mnt") && shares_with_us(process->pid, "root"))
		return;
	(void)snprintf(path, sizeof(path), "/proc/%d/root", process->pid);
	process->root = pin(process, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

/* A thread that starts after its parent is followed inherits the events. Others are looked for. */
int
trace_running_process_follow(struct trace_running_process *process,
    struct trace_perf_events *events, struct trace_diagnostics *diag)
{
	struct trace_map followed = { 0 };
	struct rlimit descriptors;
	int found = 1;

	/* Each thread takes a descriptor for each event and CPU. */
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
	process->pid = (int32_t)events->opts.pid;
	for (int listing = 0; found > 0 && listing < MAX_LISTINGS; listing++)
		found = follow_new_threads(process, events, &followed, diag);
	trace_map_free(&followed);
	find_root(process);
	return found < 0 ? -1 : 0;
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE   PATH". False unless it maps code. */
static bool
parse_mapping(struct trace_str line, struct trace_mapping *mapping)
{
	uint64_t end, major, minor;
	int64_t inode;

	if (!trace_take_address(&line, &mapping->start) || !trace_scan_char(&line, '-') ||
	    !trace_take_address(&line, &end) || line.len < strlen(" r-xp ") || line.bytes[3] != 'x')
		return false;
	line = trace_str_after(line, strlen(" r-xp "));
	if (!trace_take_address(&line, &mapping->offset) || !trace_scan_char(&line, ' ') ||
	    !trace_take_address(&line, &major) || !trace_scan_char(&line, ':') ||
	    !trace_take_address(&line, &minor) || !trace_scan_char(&line, ' '))
		return false;
	if (trace_parse_integer(trace_scan_word(&line), &inode))
		mapping->id =
		    (struct trace_file_id){ .device = makedev((unsigned)major, (unsigned)minor),
			    .inode = (uint64_t)inode };
	mapping->len = end - mapping->start;
	mapping->path = trace_str_trim(line);
	return true;
}

/* An upgrade deletes the files of a running server, but these links still lead to them. */
static int
open_mapped_file(const struct trace_running_process *process, const struct trace_mapping *mapping)
{
	struct stat status;
	int fd = trace_open_regular("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid,
	    mapping->start, mapping->start + mapping->len);

	/* Those need root. The link to the program does not. */
	if (fd < 0 && (fd = trace_open_regular("/proc/%d/exe", process->pid)) >= 0 &&
	    (fstat(fd, &status) != 0 || status.st_ino != mapping->id.inode)) {
		close(fd);
		return -1;
	}
	return fd;
}

/* The last number of the line "NSpid:" is the pid that the process itself sees. */
static void
describe_inner_pid(const struct trace_running_process *process, struct trace_symbols *symbols,
    struct trace_buf *text)
{
	struct trace_str line, word = { 0 };
	int64_t pid;

	read_thread_file(process, process->pid, "status", text);
	for (struct trace_str rest = trace_buf_str(text); trace_str_line(&rest, &line);) {
		if (!trace_scan_text(&line, TRACE_STR("NSpid:")))
			continue;
		while (trace_str_split(&line, '\t', &word))
			continue;
		if (trace_parse_integer(word, &pid))
			trace_symbols_expect_inner_pid(symbols, process->pid, pid);
	}
}

static bool
describe_mappings(
    struct trace_running_process *process, struct trace_perf_tasks *tasks, struct trace_buf *text)
{
	struct trace_str line;
	bool is_readable = false;

	/* A first thread that has exited shows no mappings. */
	text->len = 0;
	for (size_t i = 0; i < process->tids.count && text->len == 0; i++)
		is_readable |= read_thread_file(process, process->tids.items[i], "maps", text);
	for (struct trace_str rest = trace_buf_str(text); trace_str_line(&rest, &line);) {
		struct trace_mapping mapping = { 0 };
		char *pinned = NULL;

		if (!parse_mapping(line, &mapping))
			continue;
		if (mapping.id.inode != 0)
			pinned = pin(process, open_mapped_file(process, &mapping));
		mapping.pinned = pinned;
		trace_perf_map(tasks, process->pid, &mapping);
		free(pinned);
	}
	return is_readable;
}

/* /proc/PID/task/TID/syscall is "running", or ends in the stack pointer and the pc. */
static bool
parse_sp_and_pc(struct trace_str text, uint64_t registers[2])
{
	struct trace_str word;
	size_t count = 0;

	for (text = trace_str_trim(text); trace_str_split(&text, ' ', &word); count++) {
		registers[0] = registers[1];
		trace_take_address(&word, &registers[1]);
	}
	return count >= 3;
}

/* Leaves the record without a stack if that cannot be read, or the thread has moved meanwhile. */
static void
read_sleeper(const struct trace_running_process *process, int memory, uint64_t registers[2],
    struct trace_buf *stack, struct trace_perf_record *record)
{
	struct trace_buf before = { 0 }, after = { 0 };

	if (read_thread_file(process, record->tid, "syscall", &before) &&
	    parse_sp_and_pc(trace_buf_str(&before), registers)) {
		ssize_t len = pread(
		    memory, trace_buf_room(stack, STACK_BYTES), STACK_BYTES, (off_t)registers[0]);

		read_thread_file(process, record->tid, "syscall", &after);
		record->registers =
		    (struct trace_str){ (const char *)registers, 2 * sizeof(uint64_t) };
		if (len > 0 && trace_str_equal(trace_buf_str(&before), trace_buf_str(&after)))
			record->stack = (struct trace_str){ stack->bytes, (size_t)len };
	}
	trace_buf_free(&before);
	trace_buf_free(&after);
}

/* The letter after the name, which is in parentheses and may hold some. 0 if it is gone. */
static char
read_state(const struct trace_running_process *process, int32_t tid, struct trace_buf *text)
{
	if (!read_thread_file(process, tid, "stat", text) || text->len == 0)
		return 0;

	const char *end = memrchr(text->bytes, ')', text->len);

	if (end == NULL || text->bytes + text->len - end <= 2)
		return 0;
	return end[2];
}

/* Replays the records that the kernel would have written, had each thread just switched. */
static void
describe_states(const struct trace_running_process *process, const struct trace_perf_event *event,
    struct trace_perf_replay *replay, int64_t now_ns, struct trace_buf *text)
{
	int memory = trace_open_regular("/proc/%d/mem", process->pid);

	for (size_t i = 0; i < process->tids.count; i++) {
		struct trace_perf_record change = { .header.type = PERF_RECORD_SWITCH,
			.event = event,
			.pid = process->pid,
			.tid = process->tids.items[i],
			.cpu = -1,
			.ts = now_ns,
			.body = TRACE_STR("") },
					 sample = change;
		char state = read_state(process, change.tid, text);
		uint64_t registers[2] = { 0 };

		if (state == 0 || state == 'Z' || state == 'X')
			continue;
		if (state != 'R') {
			change.header.misc = PERF_RECORD_MISC_SWITCH_OUT;
			sample.header.type = PERF_RECORD_SAMPLE;
			text->len = 0;
			read_sleeper(process, memory, registers, text, &sample);
			if (sample.registers.len > 0)
				trace_perf_replay_record(replay, &sample);
		}
		trace_perf_replay_record(replay, &change);
		trace_perf_stacks_drain(replay->stacks);
	}
	if (memory >= 0)
		close(memory);
}

int
trace_running_process_describe(struct trace_running_process *process,
    const struct trace_perf_events *events, struct trace_perf_replay *replay, int64_t now_ns,
    struct trace_diagnostics *diag)
{
	struct trace_buf text = { 0 };
	int status = 0;

	for (size_t i = 0; i < process->tids.count; i++) {
		if (read_thread_file(process, process->tids.items[i], "comm", &text) &&
		    text.len > 0)
			trace_perf_rename(
			    trace_perf_thread(&replay->tasks, process->pid, process->tids.items[i]),
			    (struct trace_str){ text.bytes, text.len - 1 });
	}
	describe_inner_pid(process, replay->tasks.symbols, &text);
	if (!describe_mappings(process, &replay->tasks, &text))
		status =
		    trace_fail_errno(diag, "process %d: cannot read its mappings", process->pid);
	else if (events->opts.records_waits)
		describe_states(process, events->layout.events.items[TRACE_PERF_FOR_SLEEPERS],
		    replay, now_ns, &text);
	trace_buf_free(&text);
	return status;
}

void
trace_running_process_free(struct trace_running_process *process)
{
	for (size_t i = 0; i < process->fds.count; i++)
		close(process->fds.items[i]);
	free(process->fds.items);
	free(process->tids.items);
	free(process->root);
}
