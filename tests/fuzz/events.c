/*
 * Sound streams of events that make no sense: any type, phase, flags and claim of order, with
 * times at the edges. Mutating a stream's bytes seldom gets so many of them past the reader.
 */
#include "fuzz.h"
#include "import/common/json_value.h"
#include "model/ancestry.h"
#include "model/builder.h"

#define PICK(array, byte) ((array)[(byte) % TRACE_COUNT_OF(array)])

struct recipe {
	uint8_t type, phase, ts, dur, self, tts, tdur, track, name, stack, id, args, extra, depth;
	uint8_t flags[3], ids[3], marks;
};

/* Mostly a few microseconds, so that events meet. */
static int64_t
number_of(uint8_t byte)
{
	static const int64_t edges[] = { INT64_MAX, -INT64_MAX, INT64_MAX - 1000, INT64_MAX / 2,
		-INT64_MAX / 2, -1, 1, 2, (int64_t)1 << 32, -1000 };

	return byte >= 232 ? PICK(edges, byte) : byte / 16 * 1000;
}

static int64_t
number_or_none(uint8_t byte)
{
	return byte % 2 == 0 ? TRACE_NONE : number_of(byte);
}

static const struct trace_label *
label_of(struct trace_builder *builder, uint8_t byte)
{
	static const char *const names[] = { "a", "b", "", NULL, "thread_name", "process_name",
		"running", "Total a", "traceEvents", "beginningOfTime", "_Z1aIiEvv",
		"ProfilerStep#1", "cudaStreamSynchronize", "ncclKernel",
		"autograd::engine::evaluate_function", "a.o" };
	static const char *const cats[] = { NULL, NULL, NULL, "c", "c", "state", "off-cpu",
		"cuda_runtime", "cuda_runtime", "kernel", "kernel", "gpu_memcpy", "cuda_sync",
		"fwdbwd", "Source", "ninja" };

	return trace_builder_label(builder,
	    &(struct trace_label_spec){ .name = trace_str_of(PICK(names, byte)),
		.cat = trace_str_of(PICK(cats, byte / 16)),
		.line = byte / 128 });
}

static const struct trace_text *
value_of(struct trace_builder *builder, uint8_t byte, bool is_object)
{
	static const char *const values[] = {
		"{}", "{\"name\":\"n\"}", "{\"name\":[1]}", "{\"v\":1e999,\"w\":-1}",
		"{\"a\":{\"b\":[null,true]},\"ts\":1}", "{\"by\":[\"name\"]}",
		"{\"name\":\"a\",\"count\":9223372036854775807}",
		"{\"state\":7,\"waker\":\"x\",\"end_state\":\"long one\",\"priority\":1e30}",
		"{\"bind_id\":1,\"flow_out\":true,\"bp\":\"e\",\"s\":\"g\"}", "[1]", "\"s\"", "7 ",
		"null", "{\"correlation\":1,\"stream\":7}", "{\"correlation\":2,\"stream\":7}",
		"{\"correlation\":3,\"wait_on_stream\":7,\"wait_on_cuda_event_record_corr_id\":2}"
	};
	const char *json = PICK(values, byte / 2);

	if (byte % 2 == 0 || (is_object && json[0] != '{'))
		return NULL;
	builder->scratch.len = 0;
	trace_json_parse_value(trace_str_of(json), &builder->scratch);
	return trace_builder_value(builder, trace_buf_str(&builder->scratch));
}

static const struct trace_track *
track_of(struct trace_builder *builder, uint8_t byte)
{
	static const char *const ids[] = { "1", "1", "2", "0", "-1.5e99" };
	struct trace_track track = *trace_builder_track(builder,
	    &(struct trace_track_spec){ .pid = trace_str_of(PICK(ids, byte / 16)),
		.tid = trace_str_of(PICK(ids, byte / 8)),
		.cpu = byte == UINT8_MAX ? INT32_MAX : byte % 3 - 1,
		.traits = byte >= 160 ? byte * 37 % 128 : 0 });

	track.input = byte % 7 == 0;
	if (byte % 5 == 0) {
		track.name = trace_builder_text(builder, TRACE_STR("track"));
		track.owner = byte / 5 % (TRACE_OWNER_NOBODY + 1);
		track.uuid = byte % 3;
	}
	return trace_track_new(trace_builder_batch(builder)->arena, &track);
}

/* Few, so that they repeat, and slices become their own ancestors. */
static int64_t
id_of(uint8_t byte)
{
	static const int64_t kinds[] = { 0, 0, TRACE_ID_HASHED, TRACE_ID_GLOBAL };

	return byte == UINT8_MAX ? INT64_MAX : PICK(kinds, byte / 64) + byte % 8 + 1;
}

/* States what the slicer would have found out: the link of a flow point, or the ancestors. */
static void
add_relatives(struct trace_arena *arena, struct trace_event *event, const uint8_t ids[3])
{
	if (ids[0] % 16 < 8)
		return;
	if (event->type == TRACE_TYPE_FLOW) {
		event->link = trace_link_new(
		    arena, (struct trace_link){ id_of(ids[0]), id_of(ids[1]), number_of(ids[2]) });
		return;
	}
	for (int i = ids[0] / 16 % 3; i >= 0 && trace_type_nests(event->type); i--)
		event->ancestry = trace_ancestry_new(arena, event->ancestry, id_of(ids[i]));
}

static void
add_event(struct trace_builder *builder, const struct recipe *recipe)
{
	static const char phases[] = "\0\0BEXiCbenstfPMKSEGCWIwk\"\xff";
	struct trace_event *event =
	    trace_builder_event(builder, recipe->type % TRACE_TYPES, number_of(recipe->ts));

	if (event->type >= TRACE_TYPE_META && recipe->ts % 2 == 0)
		event->ts = TRACE_NONE;
	if (event->type == TRACE_TYPE_SLICE || recipe->dur % 2 != 0)
		event->dur = llabs(number_of(recipe->dur));
	event->phase = PICK(phases, recipe->phase);
	event->self = number_or_none(recipe->self);
	event->tts = number_or_none(recipe->tts);
	event->tdur = number_or_none(recipe->tdur);
	event->track = track_of(builder, recipe->track);
	event->label = label_of(builder, recipe->name);
	for (int frames = recipe->stack % 4; frames > 0; frames--)
		event->stack = trace_builder_stack(
		    builder, event->stack, label_of(builder, recipe->stack >> 2 * frames));
	if (recipe->id % 2 != 0)
		event->id = trace_builder_text(builder, trace_str_of(recipe->id < 128 ? "0" : "1"));
	event->args = value_of(builder, recipe->args, false);
	event->extra = value_of(builder, recipe->extra, true);
	event->depth = recipe->depth >= 250 ? INT32_MAX - 1 : recipe->depth % 4 - 1;
	event->flags =
	    recipe->flags[0] < 128 ? 0 : (uint16_t)(recipe->flags[1] << 8 | recipe->flags[2]);
	add_relatives(trace_builder_batch(builder)->arena, event, recipe->ids);
}

void
fuzz_craft_events(struct trace_str input, struct trace_stage *sink)
{
	struct trace_builder builder = { 0 };
	struct recipe recipe;

	while (input.len > 0) {
		fuzz_take(&input, &recipe, sizeof(recipe));
		add_event(&builder, &recipe);
		if (recipe.marks < 224 && input.len > 0)
			continue;

		struct trace_batch *batch = trace_builder_take(&builder);

		batch->order = recipe.marks % TRACE_ORDERS;
		batch->flush = recipe.marks >= 240;
		batch->watermark = number_or_none(recipe.ts);
		FUZZ_REQUIRE(trace_stage_push(sink, batch) == 0);
	}
	trace_builder_free(&builder);
}
