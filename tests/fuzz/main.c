/* libFuzzer's entry points. A target that is not named here is the name of an input format. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>

#include "base/archive.h"
#include "base/file.h"
#include "fuzz.h"
#include "import/formats.h"
#include "stream/frame.h"
#include "stream/writer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* The largest inputs take a few seconds under the sanitizers. */
enum { INPUT_CPU_SECONDS = 20 };

static const char *target;
static long run_cpu_seconds; /* 0: no limit */
static int log_fd;           /* libFuzzer closes standard error, to silence the tools */

void
fuzz_fail(const char *file, int line, const char *test)
{
	dprintf(log_fd, "%s:%d: broken promise: %s\n", file, line, test);
	abort();
}

bool
fuzz_is_json(struct trace_str text, bool is_many)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	yajl_config(parser, yajl_allow_multiple_values, is_many);

	bool is_json =
	    yajl_parse(parser, (const uint8_t *)text.bytes, text.len) == yajl_status_ok &&
	    yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return is_json || (is_many && text.len == 0);
}

int
fuzz_file_of(struct trace_str bytes)
{
	int fd = memfd_create("fuzz", 0);

	FUZZ_REQUIRE(fd >= 0 && trace_write_all(fd, bytes.bytes, bytes.len) == 0);
	FUZZ_REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
	return fd;
}

void
fuzz_read_file(int fd, struct trace_buf *buf)
{
	size_t len = (size_t)lseek(fd, 0, SEEK_END);

	FUZZ_REQUIRE(trace_read_at(fd, trace_buf_room(buf, len + 1), len, 0) == 0);
	buf->len += len;
}

void
fuzz_take(struct trace_str *rest, void *out, size_t size)
{
	size_t len = TRACE_MIN(size, rest->len);

	memset(out, 0, size);
	memcpy(out, rest->bytes, len);
	*rest = trace_str_after(*rest, len);
}

void
fuzz_produce(struct trace_str input, void (*produce)(struct trace_str, struct trace_stage *))
{
	struct trace_diagnostics diag = { 0 };
	struct trace_buf stream = { 0 };
	const char *kept = getenv("FUZZ_STREAM");
	int fd = kept != NULL ? open(kept, O_RDWR | O_CREAT | O_TRUNC, 0666)
			      : fuzz_file_of(TRACE_STR(""));
	struct trace_output *output = trace_output_of_fd(fd, "stream", &diag);
	struct trace_stage *writer = trace_writer_new(output, NULL);

	writer->diag = &diag;
	produce(input, writer);
	FUZZ_REQUIRE(trace_stages_finish(writer) == 0 && trace_output_commit(output) == 0);
	trace_stages_free(writer);
	trace_output_free(output);
	fuzz_read_file(fd, &stream);
	close(fd);
	fuzz_pipeline(trace_buf_str(&stream), NULL);
	trace_buf_free(&stream);
}

static void
fail_as_too_slow(__attribute__((unused)) int signal)
{
	static const char message[] = "broken promise: an input takes at most INPUT_CPU_SECONDS\n";

	(void)!write(log_fd, message, sizeof(message) - 1);
	abort();
}

static long
cpu_microseconds_of(int who)
{
	struct rusage usage;

	FUZZ_REQUIRE(getrusage(who, &usage) == 0);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
	    usage.ru_stime.tv_usec;
}

/*
 * libFuzzer's own limits are of wall time, which says little on a busy machine. So this limits the
 * CPU time of the next input, and of the whole run. At SIGUSR1, libFuzzer exits in good order.
 */
static void
limit_cpu_time(void)
{
	long used =
	    (cpu_microseconds_of(RUSAGE_SELF) + cpu_microseconds_of(RUSAGE_CHILDREN)) / 1000000;
	struct itimerval limit = { .it_value.tv_sec = INPUT_CPU_SECONDS };

	FUZZ_REQUIRE(setitimer(ITIMER_PROF, &limit, NULL) == 0);
	if (run_cpu_seconds > 0 && used >= run_cpu_seconds)
		FUZZ_REQUIRE(raise(SIGUSR1) == 0);
}

int
LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
	const char *seconds = getenv("FUZZ_SECONDS");

	log_fd = dup(STDERR_FILENO);
	run_cpu_seconds = seconds != NULL ? strtol(seconds, NULL, 10) : 0;
	FUZZ_REQUIRE(signal(SIGPROF, fail_as_too_slow) != SIG_ERR);
	target = getenv("FUZZ_TARGET");
	FUZZ_REQUIRE(target != NULL);
	return 0;
}

/* Other inputs go no further, so that a target's corpus and time stay with its format. */
static bool
is_of_format(struct trace_str input, const char *name)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_import import = { trace_source_of_bytes(input, "input", &diag), "input",
		&(struct trace_import_opts){ 0 }, &diag, NULL };
	const struct trace_format *format;

	trace_format_of(&import, &format);
	trace_source_free(import.source);
	return format != NULL && format->name != NULL && strcmp(format->name, name) == 0;
}

/* An archive, xz, bzip2 or UTF-16, whatever it holds. */
static bool
is_packed(struct trace_str input)
{
	return trace_archive_kind_of(input) != TRACE_NO_ARCHIVE ||
	    trace_str_starts_with(input, TRACE_STR("\xff\xfe")) ||
	    trace_str_starts_with(input, TRACE_STR("\xfe\xff"));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = { "stream", "statistics", "perf-data", "perfetto",
		"json", "ninja", "perf-script", "ftrace", "folded", "pprof", "speedscope", "strace",
		"bpftrace", "trace-dat", "atrace", "otlp", "jaeger", "zipkin" };
	struct trace_str input = { (const char *)data, size };

	limit_cpu_time();
	if (strcmp(target, "events") == 0)
		fuzz_produce(input, fuzz_craft_events);
	else if (strcmp(target, "rings") == 0)
		fuzz_produce(input, fuzz_collect_rings);
	else if (strcmp(target, "symbols") == 0)
		fuzz_symbols(input);
	else if (strcmp(target, "unwind") == 0)
		fuzz_unwind(input);
	else if (strcmp(target, "options") == 0)
		fuzz_options(input);
	else if (strcmp(target, "forced") == 0)
		fuzz_pipeline(input, formats[size % TRACE_COUNT_OF(formats)]);
	else if (strcmp(target, "packed") == 0 ? is_packed(input) : is_of_format(input, target))
		fuzz_pipeline(input, NULL);
	return 0;
}

/* Gives each frame the length that reaches to the next, and the checksums that go with it. */
static void
mend_frames(char *bytes, size_t len)
{
	const struct trace_str sync = TRACE_FRAME_SYNC;
	char *end = bytes + len, *frame = memmem(bytes, len, sync.bytes, sync.len);

	while (frame != NULL && end - frame >= TRACE_FRAME_HEADER_BYTES) {
		char *payload = frame + TRACE_FRAME_HEADER_BYTES;
		char *next = memmem(payload, (size_t)(end - payload), sync.bytes, sync.len);
		struct trace_buf view = { .bytes = frame,
			.len = (size_t)((next != NULL ? next : end) - frame) };

		trace_frame_close(&view, 0, (enum trace_frame_kind)frame[sync.len]);
		frame = next;
	}
}

/* Puts a number from the edge of a type in place of the one at or after a random place. */
static size_t
replace_number(char *text, size_t len, size_t max_len, uint64_t bits)
{
	static const char *const edges[] = { "0", "-1", "65536", "2147483647", "-2147483648",
		"4294967295", "9223372036", "9223372036854", "9223372036854775",
		"-9223372036854775", "9223372036854775807", "-9223372036854775807", "1e400" };
	struct trace_str edge = trace_str_of(edges[bits % TRACE_COUNT_OF(edges)]);
	size_t start = (bits >> 32) % (len + 1), end;

	while (start < len && !trace_is_digit(text[start]))
		start++;
	for (end = start; end < len && trace_is_digit(text[end]);)
		end++;
	if (len - (end - start) + edge.len > max_len)
		return len;
	memmove(text + start + edge.len, text + end, len - end);
	memcpy(text + start, edge.bytes, edge.len);
	return len - (end - start) + edge.len;
}

/* Mending here, and not in the target, makes each find a stream that the tools read as it is. */
size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	if (seed % 2 == 0 && memchr(data, 0, size) == NULL)
		return replace_number((char *)data, size, max_size, trace_hash_mix(0, seed));
	size = LLVMFuzzerMutate(data, size, max_size);
	if (strcmp(target, "stream") == 0 && seed % 32 != 0)
		mend_frames((char *)data, size);
	return size;
}
