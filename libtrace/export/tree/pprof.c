/* A call tree as pprof's Profile message: a sample for each stack and line, a function for each
 * name. */
#include "base/protobuf.h"
#include "export/tree/tree_formats.h"
#include "stream/pprof_fields.h"

/* After the empty string come the names: one number serves as a name's string and its two ids. */
enum { FIRST_NAME = 1, THE_MAPPING = 1 };

/* pprof's own profiles have the count first. */
static const enum trace_weight value_order[TRACE_WEIGHTS] = { TRACE_COUNT, TRACE_COST };

/* Source lines get the numbers that follow those of the names, as they turn up. */
struct line_ids {
	struct trace_map files, functions, locations;
	uint64_t next_string, next_id;
};

/* A file of 0 is none, as is a line of 0 below. */
static void
put_function(struct trace_buf *buf, uint64_t id, uint64_t name, uint64_t file)
{
	size_t function = trace_proto_open(buf, PPROF_FUNCTION);

	trace_proto_put_varint(buf, PPROF_ID, id);
	trace_proto_put_varint(buf, PPROF_FUNCTION_NAME, name);
	if (file != 0)
		trace_proto_put_varint(buf, PPROF_FUNCTION_FILE, file);
	trace_proto_close(buf, function);
}

static void
put_location(struct trace_buf *buf, uint64_t id, uint64_t function, uint32_t number)
{
	size_t location = trace_proto_open(buf, PPROF_LOCATION);

	trace_proto_put_varint(buf, PPROF_ID, id);
	trace_proto_put_varint(buf, PPROF_LOCATION_MAPPING, THE_MAPPING);

	size_t line = trace_proto_open(buf, PPROF_LOCATION_LINE);

	trace_proto_put_varint(buf, PPROF_LINE_FUNCTION, function);
	if (number != 0)
		trace_proto_put_varint(buf, PPROF_LINE_NUMBER, number);
	trace_proto_close(buf, line);
	trace_proto_close(buf, location);
}

static void
put_name(struct trace_buf *buf, uint64_t id, struct trace_str name)
{
	trace_proto_put_bytes(buf, PPROF_STRING, name);
	put_function(buf, id, id, 0);
	put_location(buf, id, id, 0);
}

/* Writes whatever the location of a line needs and has not been written. Gives its id. */
static uint64_t
location_of(
    struct trace_buf *buf, struct line_ids *ids, uint64_t name, const struct trace_node_line *line)
{
	struct trace_map_slot *file = trace_map_put(&ids->files, line->file->hash);
	struct trace_map_slot *function =
	    trace_map_put(&ids->functions, trace_hash_mix(line->file->hash, name));
	struct trace_map_slot *location =
	    trace_map_put(&ids->locations, trace_hash_mix(function->key, line->line));

	if (file->number == 0) {
		file->number = ids->next_string++;
		trace_proto_put_bytes(buf, PPROF_STRING, trace_text_str(line->file));
	}
	if (function->number == 0)
		put_function(buf, function->number = ids->next_id++, name, file->number);
	if (location->number == 0)
		put_location(buf, location->number = ids->next_id++, function->number, line->line);
	return location->number;
}

/* It says that the names are complete, so pprof looks for no program to read them from. */
static void
put_mapping(struct trace_buf *buf)
{
	size_t mapping = trace_proto_open(buf, PPROF_MAPPING);

	trace_proto_put_varint(buf, PPROF_ID, THE_MAPPING);
	trace_proto_put_varint(buf, PPROF_MAPPING_HAS_FUNCTIONS, true);
	trace_proto_close(buf, mapping);
}

static struct trace_str
type_of(const struct trace_tree *tree, enum trace_weight weight)
{
	if (weight == TRACE_COUNT)
		return trace_tree_unit(tree, weight);
	if (trace_tree_is_of_slices(tree))
		return TRACE_STR("wall");

	struct trace_str quantity = trace_event_quantity(trace_text_str(tree->measure));

	if (trace_event_is_clock(quantity) && trace_tree_cost_unit(tree) == TRACE_UNIT_NANOSECONDS)
		return TRACE_STR("cpu");
	/* The two types must differ, for -sample_index to pick one. */
	return quantity.len == 0 || trace_str_is(quantity, TRACE_TREE_OF_SAMPLES)
	    ? TRACE_STR("cost")
	    : quantity;
}

static void
put_sample_type(struct trace_tree_view *view, enum trace_weight weight, uint64_t next_string)
{
	struct trace_buf *buf = &view->text;
	enum trace_unit unit =
	    weight == TRACE_COST ? trace_tree_cost_unit(view->tree) : TRACE_UNIT_COUNT;
	size_t type = trace_proto_open(buf, PPROF_SAMPLE_TYPE);

	trace_proto_put_varint(buf, PPROF_TYPE_NAME, next_string);
	trace_proto_put_varint(buf, PPROF_TYPE_UNIT, next_string + 1);
	trace_proto_close(buf, type);
	trace_proto_put_bytes(buf, PPROF_STRING, type_of(view->tree, weight));
	trace_proto_put_bytes(buf, PPROF_STRING, trace_str_of(trace_unit_names[unit]));
	if (weight == view->weight)
		trace_proto_put_varint(buf, PPROF_DEFAULT_SAMPLE_TYPE, next_string);
}

static void
put_event_comment(struct trace_buf *buf, const struct trace_tree *tree, uint64_t next_string)
{
	size_t string = trace_proto_open(buf, PPROF_STRING);

	trace_buf_puts(buf, PPROF_EVENT_COMMENT);
	trace_buf_put_str(buf, trace_text_str(tree->measure));
	trace_proto_close(buf, string);
	trace_proto_put_varint(buf, PPROF_COMMENT, next_string);
}

static void
put_sample(struct trace_buf *buf, const struct trace_node *nodes, uint32_t leaf, uint64_t location,
    const int64_t *weights)
{
	size_t sample = trace_proto_open(buf, PPROF_SAMPLE);
	size_t packed = trace_proto_open(buf, PPROF_SAMPLE_LOCATIONS);

	trace_buf_put_varint(buf, location);
	for (uint32_t at = nodes[leaf].parent; at != TRACE_TREE_TOP; at = nodes[at].parent)
		trace_buf_put_varint(buf, nodes[at].name + FIRST_NAME);
	trace_proto_close(buf, packed);
	packed = trace_proto_open(buf, PPROF_SAMPLE_VALUES);
	for (int i = 0; i < TRACE_WEIGHTS; i++)
		trace_buf_put_varint(buf, (uint64_t)weights[value_order[i]]);
	trace_proto_close(buf, packed);
	trace_proto_close(buf, sample);
}

/* Takes the node's lines from *next_line on. What they leave of its weights has no line. */
static void
put_samples(struct trace_buf *buf, const struct trace_tree *tree, uint32_t node, size_t *next_line,
    struct line_ids *ids)
{
	struct trace_node rest = tree->nodes.items[node];
	uint64_t name = rest.name + FIRST_NAME;

	for (; *next_line < tree->lines.count && tree->lines.items[*next_line].node == node;
	     ++*next_line) {
		const struct trace_node_line *line = &tree->lines.items[*next_line];
		int64_t weights[TRACE_WEIGHTS] = { [TRACE_COST] =
						       TRACE_MIN(line->cost, rest.self[TRACE_COST]),
			[TRACE_COUNT] = TRACE_MIN(line->count, rest.self[TRACE_COUNT]) };

		put_sample(
		    buf, tree->nodes.items, node, location_of(buf, ids, name, line), weights);
		for (int i = 0; i < TRACE_WEIGHTS; i++)
			rest.self[i] -= weights[i];
	}
	if (trace_node_ends_stacks(&rest))
		put_sample(buf, tree->nodes.items, node, name, rest.self);
}

int
trace_write_pprof(struct trace_tree_view *view)
{
	const struct trace_tree *tree = view->tree;
	uint64_t comment = tree->names.count + FIRST_NAME + 2 * (size_t)TRACE_WEIGHTS;
	struct line_ids ids = { .next_string = comment + 1,
		.next_id = tree->names.count + FIRST_NAME };
	size_t next_line = 0;
	int result = 0;

	trace_output_compress(view->output, TRACE_GZIP);
	trace_proto_put_bytes(&view->text, PPROF_STRING, TRACE_STR(""));
	for (size_t i = 0; i < tree->names.count; i++)
		put_name(&view->text, i + FIRST_NAME, trace_text_str(tree->names.items[i]));
	for (size_t i = 0; i < TRACE_WEIGHTS; i++)
		put_sample_type(view, value_order[i], tree->names.count + FIRST_NAME + 2 * i);
	put_event_comment(&view->text, tree, comment);
	put_mapping(&view->text);
	for (uint32_t node = 1; node < tree->nodes.count && result == 0; node++) {
		put_samples(&view->text, tree, node, &next_line, &ids);
		result = trace_view_spill(view);
	}
	trace_map_free(&ids.files);
	trace_map_free(&ids.functions);
	trace_map_free(&ids.locations);
	return result;
}
