#include "import/formats.h"

#include "base/archive.h"
#include "base/codec.h"
#include "import/bpftrace.h"
#include "import/chrome/chrome.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"
#include "import/folded.h"
#include "import/foreign.h"
#include "import/ftrace/atrace.h"
#include "import/ftrace/dat.h"
#include "import/ftrace/ftrace.h"
#include "import/ftrace/systrace.h"
#include "import/ninja/ninja.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/pprof/pprof.h"
#include "import/spans/spans.h"
#include "import/speedscope/speedscope.h"
#include "import/statistics.h"
#include "import/strace/strace.h"
#include "stream/reader.h"

enum { LIVE_WAITS = 10, LIVE_WAIT_MS = 10 };

/* Those that are surest of themselves come first. */
static const struct trace_format formats[] = {
	{ "stream", trace_stream_recognise, trace_stream_read, NULL },
	{ "statistics", trace_statistics_recognise, trace_statistics_read, NULL },
	{ "perf-data", trace_perf_data_recognise, trace_perf_data_read, NULL },
	{ "trace-dat", trace_dat_recognise, trace_dat_read, NULL },
	{ "atrace", trace_atrace_recognise, trace_atrace_read, NULL },
	{ "otlp", trace_otlp_recognise, trace_otlp_read, NULL },
	{ "jaeger", trace_jaeger_recognise, trace_jaeger_read, NULL },
	{ "zipkin", trace_zipkin_recognise, trace_zipkin_read, NULL },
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
	{ NULL, trace_chrome_might_be, trace_chrome_read, NULL },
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

/* Whether it has no sure mark, so that a format which is not read may pass for it. */
static bool
is_guess(const struct trace_format *format)
{
	return format->name == NULL || format->suffix != NULL ||
	    format->read == trace_perfetto_read;
}

static const struct trace_format *
recognise(struct trace_str head)
{
	head.len = TRACE_MIN(head.len, TRACE_HEAD_BYTES);
	for (size_t i = 0; head.len > 0 && i < TRACE_COUNT_OF(formats); i++) {
		if (formats[i].recognise(head))
			return is_guess(&formats[i]) && trace_foreign_describe(head) != NULL
			    ? NULL
			    : &formats[i];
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
		if (trace_stream_recognise(*head) || trace_archive_holds_files(*head))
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
	struct trace_str head = TRACE_NO_STR;

	*format = NULL;
	if (trace_source_take_byte_order_mark(import->source) < 0)
		return -1;
	for (int is_all = 0; *format == NULL && is_all == 0;) {
		if ((is_all = peek_head(import->source, &head)) < 0)
			return -1;
		if (trace_archive_holds_files(head))
			break;
		if (import->opts->format != NULL && head.len > 0)
			return format_named(import, format);
		*format = recognise(head);
	}
	return 0;
}

bool
trace_format_confirm(struct trace_source *source)
{
	return trace_source_take_byte_order_mark(source) == 0 &&
	    trace_chrome_has_late_events(source);
}

/* The settings of editors and of TypeScript are JSON with comments. */
static bool
has_comment_line(struct trace_str text)
{
	for (struct trace_str line; trace_str_line(&text, &line);) {
		line = trace_str_trim(line);
		if (trace_scan_text(&line, TRACE_STR("//")) ||
		    trace_scan_text(&line, TRACE_STR("/*")))
			return true;
	}
	return false;
}

static bool
is_other_json(struct trace_str head)
{
	struct trace_buf text = { 0 }, value = { 0 };
	char first = trace_str_trim(head).bytes[0];

	if (trace_is_one_of(first, "{[/") && has_comment_line(head))
		return true;
	/* The space ends a number. */
	trace_buf_put_str(&text, head);
	if (head.len < TRACE_HEAD_BYTES)
		trace_buf_putc(&text, ' ');

	struct trace_json_result result = trace_json_parse_mended(trace_buf_str(&text), &value);

	trace_buf_free(&text);
	trace_buf_free(&value);
	if (result.status != TRACE_JSON_WHOLE)
		return result.status == TRACE_JSON_CUT && head.len >= TRACE_HEAD_BYTES;
	/* A line of any text may start with a number. */
	return trace_is_one_of(first, "{[") || result.len >= trace_str_trim(head).len;
}

struct trace_verdict
trace_format_judge(struct trace_str head)
{
	const char *foreign = trace_foreign_describe(head);
	struct trace_str text = trace_str_trim(head);

	if (foreign != NULL)
		return (struct trace_verdict){ TRACE_OTHER_FORMAT, foreign };
	if (text.len == 0) {
		return (struct trace_verdict){ TRACE_UNKNOWN_FORMAT,
			"it is empty; check that its producer ran to the end" };
	}
	if (trace_chrome_has_stray_events(head)) {
		return (struct trace_verdict){
			TRACE_DAMAGED_TRACE,
			"it has JSON events, but its start is damaged; read those with --input-format json"
		};
	}
	if (trace_compression_of_bytes(head) != TRACE_PLAIN ||
	    trace_archive_kind_of(head) == TRACE_XZ_OR_BZIP2) {
		return (struct trace_verdict){ TRACE_UNKNOWN_FORMAT,
			"it is compressed twice; decompress it once first" };
	}

	if (is_other_json(head)) {
		return (struct trace_verdict){ TRACE_OTHER_FORMAT,
			"it is JSON, but has neither \"traceEvents\" nor events with a \"ph\"" };
	}
	if (trace_is_one_of(text.bytes[0], "{[")) {
		return (struct trace_verdict){ TRACE_UNKNOWN_FORMAT,
			"it starts as JSON, but is cut or invalid before any event" };
	}
	return (struct trace_verdict){ TRACE_UNKNOWN_FORMAT,
		"see tracepipe-formats(7) for the formats, or name one with --input-format" };
}

int
trace_format_refuse(struct trace_import *import)
{
	struct trace_str head;

	if (trace_source_peek(import->source, TRACE_HEAD_BYTES, &head) < 0)
		return -1;
	if (trace_str_trim(head).len == 0) {
		return trace_fail(import->diag,
		    "%s: the input is empty; check that its producer ran to the end", import->name);
	}
	return trace_fail(import->diag, "%s: unrecognised format: %s", import->name,
	    trace_format_judge(head).reason);
}
