#include "import/formats.h"

#include "base/text.h"
#include "import/bpftrace.h"
#include "import/chrome/chrome.h"
#include "import/folded.h"
#include "import/ftrace/atrace.h"
#include "import/ftrace/dat.h"
#include "import/ftrace/ftrace.h"
#include "import/ftrace/systrace.h"
#include "import/ninja/ninja.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/pprof/pprof.h"
#include "import/speedscope/speedscope.h"
#include "import/statistics.h"
#include "import/strace/strace.h"
#include "stream/reader.h"

#define BYTE_ORDER_MARK TRACE_STR("\xef\xbb\xbf")

enum { LIVE_WAITS = 10, LIVE_WAIT_MS = 10 };

/* Those that are surest of themselves come first. */
static const struct trace_format formats[] = {
	{ "stream", trace_stream_recognise, trace_stream_read, NULL },
	{ "statistics", trace_statistics_recognise, trace_statistics_read, NULL },
	{ "perf-data", trace_perf_data_recognise, trace_perf_data_read, NULL },
	{ "trace-dat", trace_dat_recognise, trace_dat_read, NULL },
	{ "atrace", trace_atrace_recognise, trace_atrace_read, NULL },
	{ "pprof", trace_pprof_recognise, trace_pprof_read, NULL },
	{ "perfetto", trace_perfetto_recognise, trace_perfetto_read, NULL },
	{ "systrace", trace_systrace_recognise, trace_systrace_read, NULL },
	{ "speedscope", trace_speedscope_recognise, trace_speedscope_read, NULL },
	{ "json", trace_chrome_recognise, trace_chrome_read, NULL },
	{ "grpc", trace_grpc_recognise, trace_chrome_read, NULL },
	{ "ninja", trace_ninja_recognise, trace_ninja_read, NULL },
	{ "strace", trace_strace_recognise, trace_strace_read, NULL },
	{ "bpftrace", trace_bpftrace_recognise, trace_bpftrace_read, NULL },
	{ "perf-script", trace_perf_script_recognise, trace_perf_script_read, NULL },
	{ "ftrace", trace_ftrace_recognise, trace_ftrace_read, NULL },
	{ "folded", trace_folded_recognise, trace_folded_read, ".folded" },
	{ NULL, trace_chrome_might_be, trace_chrome_read, "trace" },
};

static int
format_named(struct trace_import *import, const struct trace_format **format)
{
	struct trace_buf names = { 0 };

	for (size_t i = 0; i < TRACE_COUNT_OF(formats); i++) {
		if (formats[i].name == NULL)
			continue;
		if (strcmp(formats[i].name, import->opts->format) == 0)
			*format = &formats[i];
		trace_buf_printf(&names, "%s%s", i > 0 ? ", " : "", formats[i].name);
	}
	if (*format == NULL) {
		trace_fail(import->diag, "unknown input format \"%s\"; the formats are %s",
		    import->opts->format, names.bytes);
	}
	trace_buf_free(&names);
	return *format != NULL ? 0 : -1;
}

static const struct trace_format *
recognise(struct trace_str head)
{
	head.len = TRACE_MIN(head.len, TRACE_HEAD_BYTES);
	for (size_t i = 0; head.len > 0 && i < TRACE_COUNT_OF(formats); i++) {
		if (formats[i].recognise(head))
			return &formats[i];
	}
	return NULL;
}

/* Shows the head, or as much of it as a live producer has to give. -1, or whether it is all. */
static int
peek_head(struct trace_source *source, struct trace_str *head)
{
	for (int waits = 0; head->len < TRACE_HEAD_BYTES;) {
		size_t before = head->len;

		if (trace_source_peek(source, before + 1, head) < 0)
			return -1;
		if (head->len == before)
			break;
		if (trace_stream_recognise(*head))
			return 0;
		for (bool is_ready = trace_source_wait(source, head->len, 0); !is_ready;) {
			if (waits++ == LIVE_WAITS)
				return 0;
			is_ready = trace_source_wait(source, head->len, LIVE_WAIT_MS);
		}
	}
	return 1;
}

int
trace_format_of(struct trace_import *import, const struct trace_format **format)
{
	struct trace_str head;
	int is_all = 0;

	*format = NULL;
	if (trace_source_peek(import->source, BYTE_ORDER_MARK.len, &head) < 0)
		return -1;
	if (trace_str_starts_with(head, BYTE_ORDER_MARK))
		trace_source_skip(import->source, BYTE_ORDER_MARK.len);
	if (import->opts->format != NULL && head.len > 0)
		return format_named(import, format);
	for (head.len = 0; *format == NULL && is_all == 0;) {
		if ((is_all = peek_head(import->source, &head)) < 0)
			return -1;
		*format = recognise(head);
	}
	return 0;
}

int
trace_format_refuse(struct trace_import *import)
{
	static const struct {
		struct trace_str magic;
		const char *advice;
	} others[] = {
		{ { "\xff\xfe", 2 }, "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8" },
		{ { "\xfe\xff", 2 }, "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8" },
		{ { "\27\10Dtracing", 10 },
		    "it is trace-cmd's trace.dat; pipe trace-cmd report -t in" },
		{ { "PK\3\4", 4 }, "it is a zip archive; unpack it first" },
		{ { "BZh", 3 }, "it is compressed with bzip2; pipe it through bzip2 -dc" },
		{ { "\3757zXZ", 5 }, "it is compressed with xz; pipe it through xz -dc" },
		{ { "\37\213", 2 }, "it is compressed twice; pipe it through gzip -dc" },
		{ { "{", 1 },
		    "it is JSON, but has neither \"traceEvents\" nor events with a \"ph\"" },
		{ { "[", 1 }, "it is JSON, but has no events with a \"ph\"" },
	};
	const char *advice =
	    "see tracepipe-formats(7) for the formats, or name one with --input-format";
	struct trace_str head;

	if (trace_source_peek(import->source, TRACE_HEAD_BYTES, &head) < 0)
		return -1;
	head = trace_str_trim(head);
	if (head.len == 0) {
		return trace_fail(import->diag,
		    "%s: the input is empty; check that its producer ran to the end", import->name);
	}
	for (size_t i = 0; i < TRACE_COUNT_OF(others); i++) {
		if (trace_str_starts_with(head, others[i].magic))
			advice = others[i].advice;
	}
	return trace_fail(import->diag, "%s: unrecognised format: %s", import->name, advice);
}
