/* A call tree as pprof's Profile message: a sample for each stack, a function for each name. */
#include "base/protobuf.h"
#include "export/tree/tree_formats.h"

/* Field numbers, from pprof's profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
	VALUE_TYPE = 1,
	VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	MAPPING_ID = 1,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
};

/* After the empty string come the names: one number serves as a name's string and its two ids. */
enum { FIRST_NAME = 1, THE_MAPPING = 1 };

/* pprof's own profiles have the count first. */
static const enum trace_weight value_order[TRACE_WEIGHTS] = { TRACE_COUNT, TRACE_COST };

static void
put_name(struct trace_buf *buf, uint64_t id, struct trace_str name)
{
	trace_proto_put_bytes(buf, PROFILE_STRING, name);

	size_t function = trace_proto_open(buf, PROFILE_FUNCTION);

	trace_proto_put_varint(buf, FUNCTION_ID, id);
	trace_proto_put_varint(buf, FUNCTION_NAME, id);
	trace_proto_close(buf, function);

	size_t location = trace_proto_open(buf, PROFILE_LOCATION);

	trace_proto_put_varint(buf, LOCATION_ID, id);
	trace_proto_put_varint(buf, LOCATION_MAPPING, THE_MAPPING);

	size_t line = trace_proto_open(buf, LOCATION_LINE);

	trace_proto_put_varint(buf, LINE_FUNCTION, id);
	trace_proto_close(buf, line);
	trace_proto_close(buf, location);
}

/* It says that the names are complete, so pprof looks for no program to read them from. */
static void
put_mapping(struct trace_buf *buf)
{
	size_t mapping = trace_proto_open(buf, PROFILE_MAPPING);

	trace_proto_put_varint(buf, MAPPING_ID, THE_MAPPING);
	trace_proto_put_varint(buf, MAPPING_HAS_FUNCTIONS, true);
	trace_proto_close(buf, mapping);
}

static struct trace_str
type_of(const struct trace_tree *tree, enum trace_weight weight)
{
	struct trace_str unit = trace_tree_unit(tree, weight);

	if (weight == TRACE_COST && trace_tree_cost_unit(tree) == TRACE_UNIT_NANOSECONDS)
		return trace_tree_is_of_slices(tree) ? TRACE_STR("wall") : TRACE_STR("cpu");
	/* The two types must differ, for -sample_index to pick one. */
	return weight == TRACE_COST && trace_str_is(unit, "samples") ? TRACE_STR("cost") : unit;
}

static void
put_sample_type(struct trace_tree_view *view, enum trace_weight weight, uint64_t next_string)
{
	struct trace_buf *buf = &view->text;
	bool is_time =
	    weight == TRACE_COST && trace_tree_cost_unit(view->tree) == TRACE_UNIT_NANOSECONDS;
	size_t type = trace_proto_open(buf, PROFILE_SAMPLE_TYPE);

	trace_proto_put_varint(buf, VALUE_TYPE, next_string);
	trace_proto_put_varint(buf, VALUE_UNIT, next_string + 1);
	trace_proto_close(buf, type);
	trace_proto_put_bytes(buf, PROFILE_STRING, type_of(view->tree, weight));
	trace_proto_put_bytes(buf, PROFILE_STRING, trace_str_of(is_time ? "nanoseconds" : "count"));
	if (weight == view->weight)
		trace_proto_put_varint(buf, PROFILE_DEFAULT_SAMPLE_TYPE, next_string);
}

static void
put_sample(struct trace_buf *buf, const struct trace_node *nodes, uint32_t leaf)
{
	size_t sample = trace_proto_open(buf, PROFILE_SAMPLE);
	size_t packed = trace_proto_open(buf, SAMPLE_LOCATIONS);

	for (uint32_t at = leaf; at != TRACE_TREE_TOP; at = nodes[at].parent)
		trace_buf_put_varint(buf, nodes[at].name + FIRST_NAME);
	trace_proto_close(buf, packed);
	packed = trace_proto_open(buf, SAMPLE_VALUES);
	for (int i = 0; i < TRACE_WEIGHTS; i++)
		trace_buf_put_varint(buf, (uint64_t)nodes[leaf].self[value_order[i]]);
	trace_proto_close(buf, packed);
	trace_proto_close(buf, sample);
}

int
trace_write_pprof(struct trace_tree_view *view)
{
	const struct trace_tree *tree = view->tree;
	int result = 0;

	trace_output_compress(view->output, TRACE_GZIP);
	trace_proto_put_bytes(&view->text, PROFILE_STRING, TRACE_STR(""));
	for (size_t i = 0; i < tree->names.count; i++) {
		trace_tree_prefetch_name(tree, i);
		put_name(&view->text, i + FIRST_NAME, trace_text_str(tree->names.items[i]));
	}
	for (size_t i = 0; i < TRACE_WEIGHTS; i++)
		put_sample_type(view, value_order[i], tree->names.count + FIRST_NAME + 2 * i);
	put_mapping(&view->text);
	for (uint32_t node = 1; node < tree->nodes.count && result == 0; node++) {
		if (trace_node_ends_stacks(&tree->nodes.items[node]))
			put_sample(&view->text, tree->nodes.items, node);
		result = trace_view_spill(view);
	}
	return result;
}
