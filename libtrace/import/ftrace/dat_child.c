#include "import/ftrace/dat_child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "import/ftrace/dat_text.h"
#include "import/ftrace/line.h"

enum {
	FILE_FD = 3,
	OUTPUT_FD = 4,
	WRITE_BYTES = 128 << 10,
	WRITES_PER_RELEASE = 256,
	MAX_HEAP_BYTES = 512 << 20,
	PATIENCE_SECONDS = 3,         /* of CPU time, from one write to the next */
	OPENED_BYTES_PER_S = 4 << 20, /* opening a file may decompress all of it */
};

/* One CPU of one ring buffer, with its next record. */
struct cpu_stream {
	struct tracecmd_input *buffer;
	int cpu;
	struct tep_record *record;
};

struct converter {
	struct trace_dat_library lib;
	struct trace_dat_outcome *outcome;
	struct trace_dat_printer printer;
	TRACE_ARRAY(struct tracecmd_input *) buffers;
	struct trace_heap
	    streams; /* by the time of the record, then as trace-cmd report has them */
	struct trace_buf text;
	uint64_t writes;
};

static _Noreturn void
die(void)
{
	_exit(EXIT_FAILURE);
}

/* SIGPROF ends the process unless this is called again within that much CPU time. */
static void
allow_seconds(int64_t seconds)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

/* A size in a damaged header must not take all memory. What the parent had does not count. */
static void
limit_heap(void)
{
	FILE *sizes = fopen("/proc/self/statm", "re");
	char pages[24];

	if (sizes != NULL && fscanf(sizes, "%*s %*s %*s %*s %*s %23s", pages) == 1) {
		rlim_t most =
		    (rlim_t)strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + MAX_HEAP_BYTES;

		setrlimit(RLIMIT_DATA, &(struct rlimit){ most, most });
	}
	if (sizes != NULL)
		(void)fclose(sizes);
}

/*
 * Drops what belongs to the parent: its handlers, which would remove its temporary files, its
 * buffered output, and its descriptors, which would keep its pipes open.
 */
static void
isolate(struct trace_dat_files files)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		(void)signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	trace_on_out_of_memory(die);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	limit_heap();
	__fpurge(stdout);
	(void)setvbuf(stdout, NULL, _IONBF, 0);
	/* They may have any numbers, so they first move out of each other's way. */
	int file = fcntl(files.input, F_DUPFD, OUTPUT_FD + 1);
	int output = fcntl(files.output, F_DUPFD, OUTPUT_FD + 1);
	int messages = fcntl(files.messages, F_DUPFD, OUTPUT_FD + 1);

	if (dup2(messages, STDOUT_FILENO) < 0 || dup2(messages, STDERR_FILENO) < 0 ||
	    dup2(file, FILE_FD) < 0 || dup2(output, OUTPUT_FD) < 0)
		die();
	closefrom(OUTPUT_FD + 1);
}

struct trace_str
trace_dat_take_message(int messages, char *space, size_t size)
{
	ssize_t len = pread(messages, space, size, 0);
	struct trace_str rest = { space, len > 0 ? (size_t)len : 0 }, line = TRACE_STR("");

	if (len > 0 && ftruncate(messages, 0) == 0)
		lseek(messages, 0, SEEK_SET);
	while (trace_str_line(&rest, &line))
		continue;
	return trace_str_trim(line);
}

static void
add_fault(struct converter *converter, uint64_t offset, const char *what, struct trace_str cause)
{
	struct trace_dat_outcome *outcome = converter->outcome;

	if (outcome->fault_count++ > 0)
		return;
	outcome->fault_offset = offset;
	(void)snprintf(outcome->fault, sizeof(outcome->fault), "%s%s%.*s", what,
	    cause.len > 0 ? ": " : "", (int)cause.len, cause.bytes);
}

/*
 * Moves on to the next record, or else gives false. Only errno or a message tells a fault from the
 * end.
 */
static bool
advance(struct converter *converter, struct cpu_stream *stream)
{
	uint64_t offset = stream->record != NULL ? stream->record->offset : 0;
	char space[1024];

	converter->lib.tracecmd_free_record(stream->record);
	errno = 0;
	stream->record = converter->lib.tracecmd_read_data(stream->buffer, stream->cpu);
	if (stream->record != NULL && stream->record->offset > offset)
		return true;

	if (errno != 0 || stream->record != NULL || lseek(STDERR_FILENO, 0, SEEK_CUR) > 0)
		add_fault(converter, offset,
		    "skipped the rest of a CPU's records, which cannot be decoded",
		    trace_dat_take_message(STDERR_FILENO, space, sizeof(space)));
	return false;
}

static void
add_buffer(struct converter *converter, struct tracecmd_input *buffer)
{
	char space[1024];
	struct trace_str message = trace_dat_take_message(STDERR_FILENO, space, sizeof(space));

	if (buffer == NULL) {
		add_fault(converter, 0,
		    "libtracecmd finds its headers cut, damaged or of an unknown version", message);
		return;
	}
	*TRACE_PUSH(converter->buffers) = buffer;
	/* The library gives no record for a CPU that the buffer lacks. */
	for (int cpu = 0; cpu < TRACE_FTRACE_MAX_CPUS; cpu++) {
		struct cpu_stream first = { buffer, cpu, NULL };

		if (!advance(converter, &first))
			continue;

		struct cpu_stream *stream =
		    memcpy(trace_alloc(sizeof(first)), &first, sizeof(first));

		trace_heap_push(&converter->streams,
		    (struct trace_heap_item){
			(int64_t)first.record->ts, converter->streams.count, stream });
	}
}

static void
open_buffers(struct converter *converter)
{
	const struct trace_dat_library *lib = &converter->lib;

	allow_seconds(PATIENCE_SECONDS + lseek(FILE_FD, 0, SEEK_END) / OPENED_BYTES_PER_S);
	lseek(FILE_FD, 0, SEEK_SET);

	struct tracecmd_input *top = lib->tracecmd_open_fd(FILE_FD, TRACECMD_FL_LOAD_NO_PLUGINS);

	add_buffer(converter, top);
	if (top == NULL)
		return;
	for (int i = 0; i < lib->tracecmd_buffer_instances(top); i++)
		add_buffer(converter, lib->tracecmd_buffer_instance_handle(top, i));
	trace_dat_printer_init(&converter->printer, lib->tracecmd_get_tep(top));
}

/* The library maps each CPU's data whole, so pages that were read would pile up as our memory. */
static void
release_mapped_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct stat file;
	void *start, *end;
	char access[8], inode[24];

	if (maps == NULL)
		return;
	while (fstat(FILE_FD, &file) == 0 &&
	    fscanf(maps, " %p-%p %7s %*s %*s %23s%*[^\n]", &start, &end, access, inode) == 4) {
		if (strcmp(access, "r--p") == 0 && strtoull(inode, NULL, 10) == file.st_ino)
			madvise(start, (size_t)((char *)end - (char *)start), MADV_DONTNEED);
	}
	(void)fclose(maps);
}

static void
write_text(struct converter *converter)
{
	if (trace_write_all(OUTPUT_FD, converter->text.bytes, converter->text.len) < 0)
		die();
	converter->text.len = 0;
	allow_seconds(PATIENCE_SECONDS);
	if (++converter->writes % WRITES_PER_RELEASE == 0)
		release_mapped_pages();
}

static void
merge_streams(struct converter *converter)
{
	while (converter->streams.count > 0) {
		struct trace_heap_item next = converter->streams.items[0];
		struct cpu_stream *stream = next.pointer;

		converter->outcome->offset = stream->record->offset;

		const char *fault =
		    trace_dat_print(&converter->printer, stream->record, &converter->text);

		if (fault != NULL)
			add_fault(converter, stream->record->offset, "skipped a record",
			    trace_str_of(fault));
		if (converter->text.len >= WRITE_BYTES)
			write_text(converter);
		if (advance(converter, stream))
			trace_heap_replace(&converter->streams,
			    (struct trace_heap_item){
				(int64_t)stream->record->ts, next.rank, stream });
		else
			free(trace_heap_pop(&converter->streams));
	}
	write_text(converter);
}

void
trace_dat_convert(struct trace_dat_files files, struct trace_dat_outcome *outcome)
{
	static struct converter converter;

	isolate(files);
	converter.lib = trace_dat_library();
	converter.outcome = outcome;
	open_buffers(&converter);
	merge_streams(&converter);
	outcome->has_finished = true;
	close(OUTPUT_FD);
	/* Closing removes the temporary files that the library may have made. */
	while (converter.buffers.count > 0)
		converter.lib.tracecmd_close(converter.buffers.items[--converter.buffers.count]);
	_exit(EXIT_SUCCESS);
}
