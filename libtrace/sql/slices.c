#include "sql/slices.h"

#include "model/ancestry.h"
#include "model/fields.h"
#include "model/value.h"

enum { ID_MAP_BYTES = 32 << 20 };

struct loaded_slice {
	int64_t row_id, track_id;
};

/* A stated parent may start after its child, as it does when their clocks differ. */
struct early_child {
	int64_t row_id, parent_slice_id;
};

/* A flow may end at a slice that starts later. */
struct flow {
	int64_t cause_slice_id, effect_slice_id, trace_id;
	struct trace_sql_value arg_set_id;
};

struct summary {
	int64_t row_id, self;
};

void
trace_sql_slices_start(struct trace_sql_slices *slices)
{
	const struct trace_sql_needs *needs = slices->needs;

	slices->loads_flags = trace_sql_needs_column(needs, TRACE_SQL_SLICE, "flags");
	/* Slices and counters number their tracks together. */
	if (needs->tables[TRACE_SQL_TRACK] || needs->tables[TRACE_SQL_FLOW] ||
	    trace_sql_needs_column(needs, TRACE_SQL_COUNTER, "track_id") ||
	    trace_sql_needs_column(needs, TRACE_SQL_SLICE, "track_id") ||
	    trace_sql_needs_column(needs, TRACE_SQL_SLICE, "parent_id"))
		slices->loaded =
		    trace_spill_map_new(sizeof(struct loaded_slice), ID_MAP_BYTES, slices->diag);
}

/* All zeros for a slice that was filtered out, or has not come yet. */
static struct loaded_slice
find_slice(struct trace_sql_slices *slices, int64_t slice_id)
{
	struct loaded_slice found = { 0 };

	if (slice_id != 0 && !trace_sql_has_failed(slices->diag))
		trace_spill_map_get(slices->loaded, (uint64_t)slice_id, &found);
	return found;
}

/* Finds the slice's track, and returns the row id of its parent. */
static int64_t
place_slice(struct trace_sql_slices *slices, const struct trace_event *event, int64_t *track_id)
{
	struct early_child child = { slices->count, trace_parent_id(event) };
	struct loaded_slice parent = find_slice(slices, child.parent_slice_id);
	bool is_linked = (event->flags & TRACE_FLAG_LINKED) != 0;

	*track_id = trace_sql_borrows_track(event) && parent.row_id != 0 && !is_linked
	    ? parent.track_id
	    : trace_sql_slice_track(slices->tracks, event);
	if (is_linked && parent.row_id == 0 && child.parent_slice_id != 0)
		trace_spill_array_add(&slices->early_children, &child, sizeof(child), slices->diag);
	if (!trace_sql_has_failed(slices->diag))
		trace_spill_map_put(slices->loaded, (uint64_t)trace_slice_id(event),
		    &(struct loaded_slice){ slices->count, *track_id });
	return parent.row_id;
}

/* A summary only repeats the time of other slices, so it has none of its own while there are any.
 */
static struct trace_sql_value
self_of(struct trace_sql_slices *slices, const struct trace_event *event)
{
	if (event->type == TRACE_TYPE_INSTANT)
		return trace_sql_int(0);
	if ((event->flags & TRACE_FLAG_SUMMARY) == 0) {
		slices->has_other_than_summaries = true;
		return trace_sql_int(event->self);
	}
	if (!slices->has_other_than_summaries)
		trace_spill_array_add(&slices->summaries,
		    &(struct summary){ slices->count, event->self }, sizeof(struct summary),
		    slices->diag);
	return TRACE_SQL_NULL;
}

static struct trace_sql_value
flags_of(struct trace_sql_slices *slices, const struct trace_event *event)
{
	static const struct trace_field flags = { .kind = TRACE_FIELD_FLAGS };

	return slices->loads_flags
	    ? trace_sql_str(trace_field_get(&flags, event, &slices->scratch).text)
	    : TRACE_SQL_NULL;
}

void
trace_sql_add_slice(struct trace_sql_slices *slices, const struct trace_event *slice)
{
	int64_t track_id = 0, parent_id = 0;

	slices->count++;
	trace_sql_note_owner(slices->tracks, slice);
	if (slices->loaded != NULL)
		parent_id = place_slice(slices, slice, &track_id);
	TRACE_SQL_ADD(slices->rows, TRACE_SQL_SLICE, trace_sql_int(slice->ts), trace_sql_dur(slice),
	    trace_sql_id(track_id), trace_sql_text(slice->label->cat),
	    trace_sql_text(slice->label->name), trace_sql_int(TRACE_MAX(slice->depth, 0)),
	    trace_sql_int(trace_stack_id(slice->stack)), trace_sql_parent_stack_id(slice),
	    trace_sql_id(parent_id), trace_sql_args_of_event(slices->args, slice),
	    trace_sql_int(slice->tts), trace_sql_int(slice->tdur), self_of(slices, slice),
	    flags_of(slices, slice));
}

/* Perfetto reads an id in quotes as hexadecimal. */
static int64_t
trace_id_of(const struct trace_event *point)
{
	int base = (point->flags & TRACE_FLAG_ID_QUOTED) != 0 ? 16 : 10;
	uint64_t number;

	return trace_parse_unsigned(trace_text_str(point->id), base, &number) ? (int64_t)number
									      : TRACE_NONE;
}

static void
put_member(struct trace_buf *object, struct trace_str key, const struct trace_text *text)
{
	if (text == NULL)
		return;
	trace_value_put_string(object, key);
	trace_value_put_string(object, trace_text_str(text));
}

/* Perfetto keeps the name and category of JSON's flow events as arguments. Other flows have none.
 */
static struct trace_sql_value
arg_set_of_flow(struct trace_sql_slices *slices, const struct trace_event *point)
{
	struct trace_buf *object = &slices->scratch;

	if ((point->flags & TRACE_FLAG_IMPLIED) != 0 ||
	    (point->track->traits & TRACE_TRACK_PERFETTO) != 0)
		return TRACE_SQL_NULL;
	object->len = 0;
	trace_value_put_tag(object, TRACE_VALUE_OBJECT);
	put_member(object, TRACE_STR("name"), point->label->name);
	put_member(object, TRACE_STR("cat"), point->label->cat);
	trace_value_put_tag(object, TRACE_VALUE_CLOSE);
	return trace_sql_args_of_object(slices->args, trace_buf_str(object));
}

void
trace_sql_add_flow_point(struct trace_sql_slices *slices, const struct trace_event *point)
{
	const struct trace_link *link = trace_event_link(point);

	if (link == NULL || link->cause_id == 0 || link->slice_id == 0)
		return;

	struct flow flow = { link->cause_id, link->slice_id, trace_id_of(point),
		arg_set_of_flow(slices, point) };

	if (slices->needs->tables[TRACE_SQL_FLOW])
		trace_spill_array_add(&slices->flows, &flow, sizeof(flow), slices->diag);
}

static void
adopt_early_child(void *context, const void *record)
{
	struct trace_sql_slices *slices = context;
	const struct early_child *child = record;
	int64_t parent_id = find_slice(slices, child->parent_slice_id).row_id;

	if (parent_id != 0 && trace_sql_needs_column(slices->needs, TRACE_SQL_SLICE, "parent_id"))
		TRACE_SQL_UPDATE(slices->rows, TRACE_SQL_SLICE,
		    "UPDATE main.slice SET parent_id = ? WHERE id = ?", trace_sql_id(parent_id),
		    trace_sql_id(child->row_id));
}

/* A flow has a row only if the slices at both its ends have. */
static void
add_flow(void *context, const void *record)
{
	struct trace_sql_slices *slices = context;
	const struct flow *flow = record;
	int64_t slice_out = find_slice(slices, flow->cause_slice_id).row_id;
	int64_t slice_in = find_slice(slices, flow->effect_slice_id).row_id;

	if (slice_out != 0 && slice_in != 0)
		TRACE_SQL_ADD(slices->rows, TRACE_SQL_FLOW, trace_sql_id(slice_out),
		    trace_sql_id(slice_in), trace_sql_int(flow->trace_id), flow->arg_set_id);
}

static void
restore_self(void *context, const void *record)
{
	struct trace_sql_slices *slices = context;
	const struct summary *summary = record;

	TRACE_SQL_UPDATE(slices->rows, TRACE_SQL_SLICE,
	    "UPDATE main.slice SET self = ? WHERE id = ?", trace_sql_int(summary->self),
	    trace_sql_id(summary->row_id));
}

void
trace_sql_slices_finish(struct trace_sql_slices *slices)
{
	trace_spill_array_visit(&slices->early_children, sizeof(struct early_child),
	    adopt_early_child, slices, slices->diag);
	trace_spill_array_visit(
	    &slices->flows, sizeof(struct flow), add_flow, slices, slices->diag);
	if (!slices->has_other_than_summaries &&
	    trace_sql_needs_column(slices->needs, TRACE_SQL_SLICE, "self"))
		trace_spill_array_visit(
		    &slices->summaries, sizeof(struct summary), restore_self, slices, slices->diag);
}

void
trace_sql_slices_free(struct trace_sql_slices *slices)
{
	trace_spill_map_free(slices->loaded);
	trace_spill_array_free(&slices->early_children);
	trace_spill_array_free(&slices->flows);
	trace_spill_array_free(&slices->summaries);
	trace_buf_free(&slices->scratch);
}
