#include "export/timeline/timeline.h"

#include <inttypes.h>

#include "base/embed.h"
#include "export/page/page.h"
#include "export/timeline/layout.h"
#include "export/timeline/tracks.h"
#include "model/extent.h"
#include "stream/spill/external_sort.h"

#define FILE_TEXT(name) TRACE_FILE_TEXT("libtrace/export/timeline/" name)

TRACE_EMBED(trace_timeline_style, FILE_TEXT("page.css"));
TRACE_EMBED(trace_timeline_body, FILE_TEXT("body.html"));
TRACE_EMBED(trace_timeline_script,
    FILE_TEXT("tile.js") FILE_TEXT("trace.js") FILE_TEXT("outline.js") FILE_TEXT("paint.js")
	FILE_TEXT("view.js") FILE_TEXT("gestures.js") FILE_TEXT("search.js") FILE_TEXT("period.js")
	    FILE_TEXT("panels.js") FILE_TEXT("page.js"));

enum {
	DEFAULT_PAGE_BYTES = 64000000, /* within 64 MB, however a megabyte is counted */
	ENDING_BYTES = 512,            /* enough for put_ending() apart from its script */
	SORT_SHARE = 4,                /* of --memory */
	LINKS_SHARE = 8,
};

struct timeline {
	struct trace_stage stage;
	const struct trace_export_opts *opts;
	struct trace_output *output;
	struct trace_extent extent;
	bool has_profile; /* the input holds samples, a call tree or statistics */

	struct trace_external_sort *sort;
	struct blobs blobs;
	struct links *links;
	struct layout *layout;
	struct trace_buf text;
};

static int
timeline_push(struct trace_stage *stage, struct trace_batch *batch)
{
	struct timeline *timeline = (struct timeline *)stage;
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct trace_event *event = &batch->events[i];

		trace_extent_observe(&timeline->extent, event);
		timeline->has_profile |= event->type == TRACE_TYPE_SAMPLE ||
		    event->type == TRACE_TYPE_NODE || event->type == TRACE_TYPE_ROW;
		if (trace_links_note(timeline->links, event) != 0) {
			trace_batch_free(batch);
			return -1;
		}
		event->extra = NULL;
		if (trace_timeline_track_kind(event) != TRACK_NONE)
			batch->events[kept++] = *event;
	}
	batch->count = kept;
	return trace_external_sort_add(timeline->sort, batch);
}

/* The index lists the tracks and the blobs of links (see trace.js). */
static int
store_tracks(struct timeline *timeline)
{
	struct layout *layout = timeline->layout;
	struct trace_buf *json = &timeline->text;

	layout->first = timeline->extent.trace_first;
	layout->last = trace_extent_last(&timeline->extent);
	if (trace_external_sort_replay(timeline->sort, &layout->stage, TRACE_UNORDERED) != 0 ||
	    trace_stages_finish(&layout->stage) != 0)
		return -1;
	trace_buf_puts(json, "{\"tracks\":[");
	trace_buf_put_str(json, trace_buf_str(&layout->index));
	trace_buf_puts(json, "],");
	if (trace_links_store(timeline->links, json) != 0)
		return -1;
	trace_buf_putc(json, '}');
	return trace_blobs_add(
	    &timeline->blobs, (struct blob){ BLOB_INDEX, .grain_ns = BLOB_ESSENTIAL }, json);
}

static struct trace_str
title_of(const struct trace_export_opts *opts)
{
	if (opts->title != NULL)
		return trace_str_of(opts->title);
	if (opts->path_count == 0 || strcmp(opts->paths[0], "-") == 0)
		return TRACE_STR("Timeline");

	struct trace_str path = trace_str_of(opts->paths[0]), name = path;

	for (struct trace_str part; trace_str_split(&path, '/', &part);)
		name = part.len > 0 ? part : name;
	return name;
}

/* Starts the JSON that says what the trace is, and leaves it open for put_ending(). */
static void
put_beginning(struct timeline *timeline)
{
	const struct trace_export_opts *opts = timeline->opts;
	const struct layout *layout = timeline->layout;
	struct trace_buf *html = &timeline->text;

	trace_page_put_top(html, title_of(opts), trace_timeline_style, trace_timeline_body);
	trace_buf_printf(html,
	    "<script type=\"application/json\" id=\"about\">{\"origin\":\"%" PRId64
	    "\",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"paths\":[",
	    layout->first, trace_layout_time(layout, trace_extent_first(&timeline->extent)),
	    TRACE_MAX(trace_layout_time(layout, layout->last), layout->samples_end));
	for (size_t i = 0; i < opts->path_count; i++) {
		trace_buf_puts(html, i > 0 ? "," : "");
		trace_page_put_string(html, trace_str_of(opts->paths[i]));
	}
	trace_buf_puts(html, "],");
	trace_page_put_losses(html, timeline->stage.diag);
}

/* The script comes before all but the essential blobs, so it draws while the rest still load. */
static int
put_ending(struct timeline *timeline, const struct blobs_left_out *left_out)
{
	struct trace_buf *html = &timeline->text;

	trace_buf_printf(html,
	    ",\"leftOut\":{\"blobs\":%" PRIu64 ",\"boxes\":%" PRIu64 ",\"grain\":%" PRId64
	    "}}</script>\n",
	    left_out->blob_count, left_out->box_count, left_out->grain_ns);
	if (trace_output_drain(timeline->output, html) != 0 ||
	    trace_blobs_write(&timeline->blobs, true, timeline->output) != 0)
		return -1;
	trace_buf_printf(
	    html, "<script>\n%s%s</script>\n", trace_page_script, trace_timeline_script);
	if (trace_output_drain(timeline->output, html) != 0 ||
	    trace_blobs_write(&timeline->blobs, false, timeline->output) != 0)
		return -1;
	/* If this element is missing, the page says that its file was cut short. */
	return trace_output_write(
	    timeline->output, TRACE_STR("<i id=\"end\" hidden></i>\n</html>\n"));
}

/* Folded stacks and pprof's profiles come as samples that all have one time. */
static bool
lacks_times(const struct timeline *timeline)
{
	const struct layout *layout = timeline->layout;

	return timeline->has_profile && (layout->track_count == 0 || layout->first == layout->last);
}

static uint64_t
kibibytes(uint64_t bytes)
{
	return (bytes + 1023) / 1024;
}

static int
timeline_finish(struct trace_stage *stage)
{
	struct timeline *timeline = (struct timeline *)stage;
	int64_t asked = timeline->opts->max_page_bytes;
	uint64_t max_bytes = asked > 0 ? (uint64_t)asked : DEFAULT_PAGE_BYTES;
	struct blobs_left_out left_out;

	if (store_tracks(timeline) != 0)
		return -1;
	if (lacks_times(timeline))
		return trace_fail(
		    stage->diag, "the input has no times to draw; try --html for a flame graph");
	put_beginning(timeline);

	uint64_t frame_bytes = timeline->text.len + strlen(trace_page_script) +
	    strlen(trace_timeline_script) + ENDING_BYTES;

	if (trace_blobs_choose(
		&timeline->blobs, max_bytes - TRACE_MIN(frame_bytes, max_bytes), &left_out) != 0)
		return -1;
	if (frame_bytes + left_out.essential_bytes > max_bytes) {
		return trace_fail(stage->diag,
		    "the coarsest timeline of this trace needs --max-size %" PRIu64 "K",
		    kibibytes(frame_bytes + left_out.essential_bytes));
	}
	if (left_out.blob_count > 0) {
		trace_note(stage->diag,
		    "the timeline leaves out its finest detail; all of it needs --max-size %" PRIu64
		    "M",
		    kibibytes(kibibytes(frame_bytes + left_out.whole_bytes)));
	}
	return put_ending(timeline, &left_out);
}

static void
timeline_free(struct trace_stage *stage)
{
	struct timeline *timeline = (struct timeline *)stage;

	trace_external_sort_free(timeline->sort);
	trace_stages_free(&timeline->layout->stage);
	trace_links_free(timeline->links);
	trace_blobs_free(&timeline->blobs);
	trace_buf_free(&timeline->text);
	free(timeline);
}

struct trace_stage *
trace_timeline_sink_new(const struct trace_export_opts *opts, struct trace_output *output,
    struct trace_diagnostics *diag)
{
	size_t max_bytes = trace_export_max_bytes(opts);
	struct timeline *timeline = TRACE_NEW(struct timeline);

	timeline->stage = (struct trace_stage){ .push = timeline_push,
		.finish = timeline_finish,
		.free = timeline_free,
		.needs = TRACE_NEED_SLICED | TRACE_NEED_NAMES | TRACE_NEED_FIRST_TIME };
	timeline->opts = opts;
	timeline->output = output;
	timeline->sort =
	    trace_external_sort_new(trace_timeline_order, max_bytes / SORT_SHARE, diag);
	timeline->blobs.diag = diag;
	timeline->links = trace_links_new(&timeline->blobs, max_bytes / LINKS_SHARE);
	timeline->layout = trace_layout_new(&timeline->blobs, timeline->links);
	return &timeline->stage;
}
