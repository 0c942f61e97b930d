#include "export/timeline/tile.h"

#include <math.h>

#include "base/varint.h"
#include "model/samples.h"

/* Indexes into the palette of paint.js. The first HUES are picked by a name's hash. */
enum { HUES = 16, GREY = HUES, GREEN, LIME, SLATE, AMBER, BLUE };

static uint8_t
color_of(const struct trace_label *label)
{
	static const struct {
		const char *name;
		uint8_t color;
	} states[] = { { "running", GREEN }, { "runnable", LIME }, { "blocked", AMBER } };
	struct trace_str name = trace_text_str(label->name);

	if (trace_str_is(trace_text_str(label->cat), "state")) {
		for (size_t i = 0; i < TRACE_COUNT_OF(states); i++) {
			if (trace_str_is(name, states[i].name))
				return states[i].color;
		}
		return SLATE;
	}
	if (trace_str_is(name, TRACE_FRAME_WAITING) || trace_str_is(name, TRACE_FRAME_PREEMPTED))
		return BLUE;
	if (name.len == 0 || (name.bytes[0] == '[' && name.bytes[name.len - 1] == ']'))
		return GREY;
	return (uint8_t)(label->name->hash % HUES);
}

/* Gives the name's index. Its text and category are copied only if it is new to the tile. */
static uint32_t
intern_name(struct tile *tile, struct tile_name name, const char *text, const char *category)
{
	struct trace_map_slot *slot = trace_map_put(&tile->name_numbers, name.hash);

	if (slot->number == 0) {
		name.at = (uint32_t)tile->texts.len;
		trace_buf_put(&tile->texts, text, name.name_len);
		trace_buf_put(&tile->texts, category, name.category_len);
		*TRACE_PUSH(tile->names) = name;
		slot->number = tile->names.count;
	}
	return (uint32_t)slot->number - 1;
}

static uint32_t
intern_label(struct tile *tile, const struct trace_label *label)
{
	struct trace_str text = trace_text_str(label->name), category = trace_text_str(label->cat);
	struct tile_name name = { label->frame_hash, 0, (uint32_t)text.len, (uint32_t)category.len,
		color_of(label) };

	return intern_name(tile, name, text.bytes, category.bytes);
}

/*
 * Stacks are added from the leaf outwards, up to the first frame that the tile has. So a new
 * frame's parent is either that one, or the frame that is added next. `callee` is the number of
 * the frame that was added last, or 0. Gives the number of this frame, and whether it is new.
 */
static uint32_t
link_frame(struct tile *tile, uint64_t hash, uint32_t callee, bool *is_new)
{
	struct trace_map_slot *slot = trace_map_put(&tile->frame_numbers, hash);

	*is_new = slot->number == 0;
	if (*is_new) {
		*TRACE_PUSH(tile->frames) = (struct tile_frame){ .hash = hash };
		slot->number = tile->frames.count;
	}
	if (callee != 0)
		tile->frames.items[callee - 1].parent = (uint32_t)slot->number;
	return (uint32_t)slot->number;
}

static uint32_t
intern_stack(struct tile *tile, const struct trace_stack *stack)
{
	uint32_t leaf = 0, number = 0;

	for (bool is_new = true; is_new && stack != NULL; stack = stack->parent) {
		number = link_frame(tile, stack->hash, number, &is_new);
		leaf = leaf != 0 ? leaf : number;
		if (is_new)
			tile->frames.items[number - 1].name = intern_label(tile, stack->label);
	}
	return leaf - 1;
}

static uint32_t
copy_stack(struct tile *tile, const struct tile *from, uint32_t index)
{
	uint32_t leaf = 0, number = 0, next = index + 1;

	for (bool is_new = true; is_new && next != 0;) {
		const struct tile_frame *frame = &from->frames.items[next - 1];
		const struct tile_name *name = &from->names.items[frame->name];
		const char *text = trace_buf_str(&from->texts).bytes + name->at;

		number = link_frame(tile, frame->hash, number, &is_new);
		leaf = leaf != 0 ? leaf : number;
		if (is_new) {
			tile->frames.items[number - 1].name =
			    intern_name(tile, *name, text, text + name->name_len);
		}
		next = frame->parent;
	}
	return leaf - 1;
}

static struct trace_str
details_of(const struct tile *tile, const struct box *box)
{
	return (struct trace_str){ trace_buf_str(&tile->details).bytes + box->details_at,
		box->details_len };
}

static void
push_box(struct tile *tile, struct box box, uint32_t frame, struct trace_str details)
{
	box.frame = frame;
	box.details_at = (uint32_t)tile->details.len;
	box.details_len = (uint32_t)details.len;
	trace_buf_put_str(&tile->details, details);
	*TRACE_PUSH(tile->boxes) = box;
}

void
trace_tile_add(
    struct tile *tile, struct box box, const struct trace_stack *stack, struct trace_str details)
{
	push_box(tile, box, intern_stack(tile, stack), details);
}

void
trace_tile_copy_box(struct tile *tile, const struct tile *from, const struct box *box)
{
	push_box(tile, *box, copy_stack(tile, from, box->frame), details_of(from, box));
}

static void
put_stacks(struct trace_buf *out, const struct tile *tile)
{
	trace_buf_put_varint(out, tile->names.count);
	for (size_t i = 0; i < tile->names.count; i++) {
		const struct tile_name *name = &tile->names.items[i];
		const char *text = trace_buf_str(&tile->texts).bytes + name->at;

		trace_buf_put_varint(out, name->color);
		trace_buf_put_sized(out, (struct trace_str){ text, name->name_len });
		trace_buf_put_sized(
		    out, (struct trace_str){ text + name->name_len, name->category_len });
	}
	trace_buf_put_varint(out, tile->frames.count);
	for (size_t i = 0; i < tile->frames.count; i++)
		trace_buf_put_varint(out, tile->frames.items[i].name);
	for (size_t i = 0; i < tile->frames.count; i++) {
		int64_t parent = (int64_t)tile->frames.items[i].parent - 1;

		trace_buf_put_varint(out, parent < 0 ? 0 : trace_zigzag(parent - (int64_t)i));
	}
}

/* Like values stand together, which compresses better. VALUE is an expression of `item`. */
#define PUT_COLUMN(out, array, VALUE) \
	for (size_t i = 0; i < (array).count; i++) { \
		const __typeof__(*(array).items) *item = &(array).items[i]; \
		trace_buf_put_varint(out, (uint64_t)(VALUE)); \
	}

/* For PUT_COLUMN: how much later an item starts than the one before it. */
#define START_STEP trace_zigzag(item->start - (i > 0 ? item[-1].start : 0))

/* From 0 to 255: how much of its time the cluster's boxes take. */
static long
coverage(const struct cluster *cluster)
{
	double dur = (double)(cluster->end - cluster->start);

	return cluster->busy_ns < dur ? lround(255 * cluster->busy_ns / dur) : 255;
}

static void
put_summaries(struct trace_buf *out, const struct tile *tile, bool is_counter)
{
	trace_buf_put_varint(out, tile->summaries.count);
	PUT_COLUMN(out, tile->summaries, item->id)
	PUT_COLUMN(out, tile->summaries, START_STEP)
	PUT_COLUMN(out, tile->summaries, item->end - item->start)
	PUT_COLUMN(out, tile->summaries, item->grain_ns)
	PUT_COLUMN(out, tile->summaries, item->cluster_count)

	trace_buf_put_varint(out, tile->clusters.count);
	PUT_COLUMN(out, tile->clusters, START_STEP)
	PUT_COLUMN(out, tile->clusters, item->end - item->start)
	PUT_COLUMN(out, tile->clusters, item->row)
	PUT_COLUMN(out, tile->clusters, item->count)
	PUT_COLUMN(out, tile->clusters, item->color)
	PUT_COLUMN(out, tile->clusters, coverage(item))
	for (size_t i = 0; is_counter && i < tile->clusters.count; i++)
		trace_buf_put(out, &tile->clusters.items[i].low, sizeof(double));
	for (size_t i = 0; is_counter && i < tile->clusters.count; i++)
		trace_buf_put(out, &tile->clusters.items[i].high, sizeof(double));
}

/* The time in its children + 1, which is 1 for most boxes; or 0 if that is not known. */
static int64_t
self_code(const struct box *box)
{
	return box->self < 0 ? 0 : box->dur - TRACE_MIN(box->self, box->dur) + 1;
}

static void
put_boxes(struct trace_buf *out, const struct tile *tile, bool is_counter)
{
	trace_buf_put_varint(out, tile->boxes.count);
	PUT_COLUMN(out, tile->boxes, START_STEP)
	PUT_COLUMN(out, tile->boxes, item->dur)
	PUT_COLUMN(out, tile->boxes, item->row)
	PUT_COLUMN(out, tile->boxes, item->frame)
	PUT_COLUMN(out, tile->boxes, item->flags)
	PUT_COLUMN(out, tile->boxes, item->rows_below_parent)
	PUT_COLUMN(out, tile->boxes, is_counter ? 0 : self_code(item))
	for (size_t i = 0; is_counter && i < tile->boxes.count; i++)
		trace_buf_put(out, &tile->boxes.items[i].value, sizeof(double));
}

void
trace_tile_encode(
    const struct tile *tile, bool is_counter, struct trace_buf *shapes, struct trace_buf *details)
{
	for (size_t i = 0; tile->details.len > 0 && i < tile->boxes.count; i++)
		trace_buf_put_sized(details, details_of(tile, &tile->boxes.items[i]));
	trace_buf_put_varint(shapes, details->len > 0);
	put_stacks(shapes, tile);
	put_summaries(shapes, tile, is_counter);
	put_boxes(shapes, tile, is_counter);
}

void
trace_tile_clear(struct tile *tile)
{
	tile->boxes.count = tile->summaries.count = tile->clusters.count = 0;
	tile->frames.count = tile->names.count = 0;
	tile->texts.len = tile->details.len = 0;
	trace_map_clear(&tile->frame_numbers);
	trace_map_clear(&tile->name_numbers);
}

void
trace_tile_free(struct tile *tile)
{
	free(tile->boxes.items);
	free(tile->summaries.items);
	free(tile->clusters.items);
	free(tile->frames.items);
	free(tile->names.items);
	trace_buf_free(&tile->texts);
	trace_buf_free(&tile->details);
	trace_map_free(&tile->frame_numbers);
	trace_map_free(&tile->name_numbers);
}
