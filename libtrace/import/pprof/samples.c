#include "import/pprof/samples.h"

#include "import/common/stack_faults.h"
#include "model/samples.h"
#include "model/value.h"

enum { MAX_FRAMES_BYTES = 32 << 20 };

struct sample_label {
	uint64_t key, string; /* indexes of strings; a label without a string has a number */
	int64_t number;
	size_t place; /* among the sample's labels */
};

struct maker {
	struct trace_import *import;
	struct pprof_profile *profile;
	const struct pprof_event *event;
	struct trace_builder builder;
	struct trace_frames frames;
	bool has_samples;

	/* Labels of the frames: by the string of the name, and by a location that has one frame. */
	const struct trace_label **frame_labels, **location_labels;

	/* The sample at hand. */
	int64_t values[PPROF_MAX_TYPES + 1];
	TRACE_ARRAY(const struct pprof_location *) locations; /* the leaf first */
	TRACE_ARRAY(struct sample_label) labels;
	TRACE_ARRAY(const struct trace_label *) chain;
};

static const char *
take_locations(struct maker *maker, struct trace_proto_field *field)
{
	for (uint64_t id; maker->locations.count <= TRACE_MAX_DEPTH &&
	     trace_proto_next_number(field, TRACE_PROTO_VARINT, &id);) {
		if ((*TRACE_PUSH(maker->locations) = trace_pprof_location(maker->profile, id)) ==
		    NULL)
			return "it refers to a location that the profile lacks";
	}
	return NULL;
}

static const char *
take_label(struct maker *maker, struct trace_str message)
{
	uint64_t numbers[PPROF_LABEL_NUMBER + 1];
	size_t place = maker->labels.count;

	if (!trace_pprof_read_numbers(message, numbers, TRACE_COUNT_OF(numbers)) ||
	    place == TRACE_MAX_DEPTH)
		return "its labels are malformed";
	trace_pprof_check_string(maker->profile, &numbers[PPROF_LABEL_KEY]);
	trace_pprof_check_string(maker->profile, &numbers[PPROF_LABEL_STRING]);
	*TRACE_PUSH(maker->labels) = (struct sample_label){ numbers[PPROF_LABEL_KEY],
		numbers[PPROF_LABEL_STRING], (int64_t)numbers[PPROF_LABEL_NUMBER], place };
	return NULL;
}

/* Gives what is wrong with the sample, or NULL. */
static const char *
decode(struct maker *maker, struct trace_cursor fields)
{
	size_t value_count = 0, type_count = maker->profile->type_count;
	const char *fault = NULL;
	uint64_t value;

	maker->locations.count = maker->labels.count = 0;
	for (struct trace_proto_field field; fault == NULL && trace_proto_next(&fields, &field);) {
		if (field.number == PPROF_SAMPLE_LOCATIONS)
			fault = take_locations(maker, &field);
		else if (field.number == PPROF_SAMPLE_LABEL)
			fault = take_label(maker, field.bytes);
		while (field.number == PPROF_SAMPLE_VALUES && value_count <= type_count &&
		    trace_proto_next_number(&field, TRACE_PROTO_VARINT, &value))
			maker->values[value_count++] = (int64_t)value;
	}
	if (fault == NULL && value_count != type_count)
		return "it does not have one value for each sample type";
	return fault;
}

/* The innermost location that drop_frames leaves. Matches at the root stay, or nothing might. */
static size_t
first_kept_location(const struct maker *maker)
{
	size_t at = maker->profile->drop_frames != 0 ? maker->locations.count : 0;

	while (at > 0 && maker->locations.items[at - 1]->dropped_frames > 0)
		at--;
	while (at > 0 && maker->locations.items[at - 1]->dropped_frames == 0)
		at--;
	if (at == 0)
		return 0;

	const struct pprof_location *match = maker->locations.items[at - 1];

	return match->dropped_frames == match->frame_count ? at : at - 1;
}

static struct trace_str
string_or_none(struct maker *maker, uint64_t index)
{
	return index != 0 ? trace_pprof_string(maker->profile, index) : TRACE_NO_STR;
}

/* A frame's scope is its module. */
static const struct trace_label *
frame_label(struct maker *maker, uint64_t name, uint64_t module)
{
	if (TRACE_UNLIKELY(maker->frame_labels[name] == NULL)) {
		maker->frame_labels[name] = trace_builder_label(&maker->frames.builder,
		    &(struct trace_label_spec){ .name = trace_pprof_string(maker->profile, name),
			.cat = maker->event->name,
			.scope = string_or_none(maker, module) });
	}
	return maker->frame_labels[name];
}

/* A location that is dropped whole is in a chain only as a match at the root, which stays. */
static const struct pprof_frame *
first_kept_frame(const struct maker *maker, const struct pprof_location *location)
{
	return &maker->profile->frames.items[location->first_frame +
	    (location->dropped_frames < location->frame_count ? location->dropped_frames : 0)];
}

static void
add_frames(struct maker *maker, const struct pprof_location *location)
{
	const struct pprof_profile *profile = maker->profile;
	const struct trace_label **only =
	    &maker->location_labels[location - profile->locations.items];

	if (*only != NULL) {
		*TRACE_PUSH(maker->chain) = *only;
		return;
	}

	const struct pprof_frame *end =
	    &profile->frames.items[location->first_frame + location->frame_count];

	for (const struct pprof_frame *frame = first_kept_frame(maker, location); frame < end;
	     frame++)
		*TRACE_PUSH(maker->chain) =
		    frame_label(maker, frame->symbol.name, location->module);
	if (location->frame_count == 1)
		*only = maker->chain.items[maker->chain.count - 1];
}

/* Fills in the chain, which ends once it is too deep. Gives the leaf, or NULL for no stack. */
static const struct pprof_frame *
make_chain(struct maker *maker)
{
	size_t first = first_kept_location(maker), count = maker->locations.count;

	maker->chain.count = 0;
	for (size_t i = first; i < count && maker->chain.count <= TRACE_MAX_DEPTH; i++)
		add_frames(maker, maker->locations.items[i]);
	return first < count ? first_kept_frame(maker, maker->locations.items[first]) : NULL;
}

static int
compare_labels(const void *left, const void *right)
{
	const struct sample_label *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

/* The labels as an object, in which a key that repeats has an array of its values. */
static const struct trace_text *
args_of(struct maker *maker)
{
	struct sample_label *labels = maker->labels.items;
	struct trace_buf *args = &maker->builder.scratch;
	size_t count = maker->labels.count;

	qsort(labels, count, sizeof(*labels), compare_labels);
	args->len = 0;
	trace_value_put_tag(args, TRACE_VALUE_OBJECT);
	for (size_t i = 0; i < count && args->len <= TRACE_MAX_EVENT_BYTES; i++) {
		bool is_first = i == 0 || labels[i - 1].key != labels[i].key;
		bool is_last = i + 1 == count || labels[i + 1].key != labels[i].key;

		if (is_first)
			trace_value_put_string(
			    args, trace_pprof_string(maker->profile, labels[i].key));
		if (is_first && !is_last)
			trace_value_put_tag(args, TRACE_VALUE_ARRAY);
		if (labels[i].string != 0)
			trace_value_put_string(
			    args, trace_pprof_string(maker->profile, labels[i].string));
		else
			trace_value_put_int(args, labels[i].number);
		if (is_last && !is_first)
			trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	}
	trace_value_put_tag(args, TRACE_VALUE_CLOSE);
	return args->len <= TRACE_MAX_EVENT_BYTES
	    ? trace_builder_value(&maker->builder, trace_buf_str(args))
	    : NULL;
}

/* Stacks are shared by name, so only the sample's own label can tell a file and a line. */
static const struct trace_label *
leaf_label(struct maker *maker, const struct pprof_frame *leaf)
{
	struct trace_label_spec spec = { .name =
					     trace_pprof_string(maker->profile, leaf->symbol.name),
		.cat = maker->event->name,
		.file = string_or_none(maker, leaf->symbol.file),
		.scope = trace_text_str(maker->chain.items[0]->scope),
		.line = leaf->line };
	return trace_builder_label(&maker->builder, &spec);
}

static struct trace_event *
add_event(struct maker *maker, int64_t cost, int64_t count)
{
	struct trace_event *sample = trace_builder_chain_sample(&maker->builder, &maker->frames,
	    maker->chain.items, maker->chain.count, maker->event->name);

	sample->track = trace_builder_thread(&maker->builder, TRACE_NO_TASK, TRACE_NO_TASK, -1);
	sample->self = cost;
	sample->count = count;
	maker->has_samples = true;
	return sample;
}

static int
add_sample(struct maker *maker, uint64_t offset)
{
	const struct pprof_event *event = maker->event;
	bool has_count = event->count_type < PPROF_MAX_TYPES;
	int64_t cost, count = has_count ? maker->values[event->count_type] : TRACE_NONE;

	if (__builtin_mul_overflow(maker->values[event->cost_type], event->scale, &cost))
		cost = INT64_MAX;
	if (cost == 0 && count <= 0)
		return 0;

	const struct pprof_frame *leaf = make_chain(maker);

	if (maker->chain.count > TRACE_MAX_DEPTH || maker->locations.count > TRACE_MAX_DEPTH)
		return trace_fail_too_deep(maker->import, offset);

	struct trace_event *sample = add_event(maker, cost, count);

	if (leaf != NULL)
		sample->label = leaf_label(maker, leaf);
	if (maker->labels.count > 0 && (sample->args = args_of(maker)) == NULL)
		return trace_fail(maker->import->diag,
		    "%s:%" PRIu64 ": the labels of a sample are longer than the limit of %d MiB",
		    maker->import->name, offset, TRACE_MAX_EVENT_BYTES >> 20);
	return 0;
}

static void
reset_labels(struct maker *maker)
{
	free((void *)maker->frame_labels);
	free((void *)maker->location_labels);
	maker->frame_labels =
	    trace_alloc_zeroed(maker->profile->string_ends.count, sizeof(*maker->frame_labels));
	maker->location_labels =
	    trace_alloc_zeroed(maker->profile->locations.count, sizeof(*maker->location_labels));
}

static int
push_batch(struct maker *maker)
{
	if (trace_frames_trim(&maker->frames, MAX_FRAMES_BYTES))
		reset_labels(maker);
	return trace_import_push(maker->import, trace_builder_take(&maker->builder));
}

static int
take_record(struct maker *maker, struct trace_str record)
{
	struct trace_cursor fields = trace_cursor_of(record);
	uint64_t offset = trace_cursor_varint(&fields);
	const char *fault = decode(maker, fields);

	/* Every event meets the same faults, so one of them reports. */
	if (fault != NULL && maker->event->is_default)
		trace_damage(maker->import->diag, TRACE_COUNT_INVALID_EVENTS,
		    "%s:%" PRIu64 ": skipped a sample: %s", maker->import->name, offset, fault);
	if (fault == NULL && add_sample(maker, offset) < 0)
		return -1;
	return trace_builder_is_full(&maker->builder) ? push_batch(maker) : 0;
}

static int
push_all(struct maker *maker)
{
	struct trace_deferred *samples = &maker->profile->samples;
	struct trace_str record;
	int status;

	trace_deferred_rewind(samples);
	while ((status = trace_deferred_next(samples, &record, maker->import->diag)) > 0) {
		if (take_record(maker, record) < 0)
			return -1;
	}
	/*
	 * Tools take the first event that they meet. An empty default must not give way to another.
	 */
	if (maker->event->is_default && !maker->has_samples) {
		maker->chain.count = 0;
		add_event(maker, 0, 0);
	}
	return status < 0 ? -1 : push_batch(maker);
}

int
trace_pprof_push_samples(
    struct trace_import *import, struct pprof_profile *profile, const struct pprof_event *event)
{
	struct maker maker = { .import = import, .profile = profile, .event = event };

	reset_labels(&maker);

	int status = push_all(&maker);

	trace_builder_free(&maker.builder);
	trace_frames_free(&maker.frames);
	free((void *)maker.frame_labels);
	free((void *)maker.location_labels);
	free((void *)maker.locations.items);
	free(maker.labels.items);
	free((void *)maker.chain.items);
	return status;
}
