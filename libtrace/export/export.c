#include "export/export.h"

#include "export/columns.h"
#include "export/json/json.h"
#include "export/perfetto/perfetto.h"
#include "export/relative.h"
#include "export/timeline/timeline.h"
#include "export/tree/tree_formats.h"
#include "stream/writer.h"

/* A format has a maker, or if it shows a call tree, a writer. */
static const struct format {
	const char *name;
	trace_sink_maker *make;
	trace_tree_writer *write_tree;
	bool has_fields, has_header, has_title, is_binary;
} formats[] = {
	{ "text", .make = trace_text_sink_new, .has_fields = true, .has_header = true },
	{ "csv", .make = trace_csv_sink_new, .has_fields = true, .has_header = true },
	{ "jsonl", .make = trace_jsonl_sink_new, .has_fields = true },
	{ "json", .make = trace_json_sink_new },
	{ "perfetto", .make = trace_perfetto_sink_new, .is_binary = true },
	{ "timeline", .make = trace_timeline_sink_new, .has_title = true },
	{ "folded", .write_tree = trace_write_folded },
	{ "tree", .write_tree = trace_write_outline },
	{ "svg", .write_tree = trace_write_svg, .has_title = true },
	{ "html", .write_tree = trace_write_html, .has_title = true },
	{ "pprof", .write_tree = trace_write_pprof, .is_binary = true },
};

/* NULL if there is none of that name. */
static const struct format *
format_of(const struct trace_export_opts *opts)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(formats); i++) {
		if (opts->format == NULL || strcmp(formats[i].name, opts->format) == 0)
			return &formats[i];
	}
	return NULL;
}

bool
trace_export_shows_tree(const struct trace_export_opts *opts)
{
	const struct format *format = format_of(opts);

	return format != NULL && format->write_tree != NULL;
}

/* The option that the format would have to ignore, or NULL. */
static const char *
unsuited_option(const struct format *format, const struct trace_export_opts *opts)
{
	bool is_timeline = format->make == trace_timeline_sink_new;

	if (opts->fields != NULL && !format->has_fields)
		return "--fields";
	if (opts->has_header && !format->has_header)
		return "--header";
	if (opts->is_raw && (format->make == trace_perfetto_sink_new || is_timeline))
		return "--raw";
	if (opts->max_page_bytes > 0 && !is_timeline)
		return "--max-size";
	if (opts->title != NULL && !format->has_title)
		return "--title";
	if (format->write_tree == NULL)
		return opts->weight != NULL ? "--weight" : NULL;
	return opts->is_raw ? "--raw" : opts->is_relative ? "--relative" : NULL;
}

struct trace_stage *
trace_export_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	const struct format *format = format_of(opts);

	if (format == NULL) {
		trace_fail(diag, "unknown output format \"%s\"", opts->format);
		return NULL;
	}
	if (unsuited_option(format, opts) != NULL) {
		trace_fail(diag, "%s does not apply to %s output", unsuited_option(format, opts),
		    format->name);
		return NULL;
	}
	if (format->is_binary && trace_output_terminal_columns(output) > 0) {
		trace_fail(diag, "%s output is not for a terminal; give -o FILE", format->name);
		return NULL;
	}
	if (format->write_tree != NULL)
		return trace_tree_sink_new(format->write_tree, opts, output, diag);

	struct trace_stage *sink = format->make(opts, output, diag);

	return sink != NULL && opts->is_relative ? trace_relative_new(sink) : sink;
}

struct trace_stage *
trace_stream_sink_new(struct trace_output *output, struct trace_diagnostics *diag)
{
	static const struct trace_export_opts readable = { .is_raw = true, .has_header = true };

	if (trace_output_terminal_columns(output) > 0)
		return trace_export_new(&readable, output, diag);
	return trace_writer_new(output, NULL);
}
