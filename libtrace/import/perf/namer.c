#include "import/perf/namer.h"

#include "base/limits.h"
#include "symbols/module.h"

enum { MAX_FRAMES_BYTES = 48 << 20 };

/* What a shortcut leads to, as part of its key. */
enum shortcut {
	TO_NAME,         /* from a name to its label */
	TO_FUNCTION,     /* from a place to the label of its function */
	TO_INLINED,      /* to the labels of all its frames */
	TO_LINE,         /* to the label of its function, with the source line */
	TO_INLINED_LINE, /* the same for the innermost of its frames */
};

/* The frames at one place, the innermost first. */
struct inlined_frames {
	size_t count;
	const struct trace_label *labels[];
};

static uint64_t
key_of(const struct trace_perf_event *event, struct trace_place place, enum shortcut kind)
{
	return trace_hash_mix(place.module->key + event->name_hash + kind, place.offset);
}

/* For the frames that stand for no code. */
static const struct trace_label *
marker_label(struct trace_perf_namer *namer, const struct trace_perf_event *event, const char *name)
{
	return trace_builder_label(&namer->frames.builder,
	    &(struct trace_label_spec){
		.name = trace_str_of(name), .cat = trace_str_of(event->name) });
}

static const struct trace_label *
label_of(struct trace_perf_namer *namer, const struct trace_perf_event *event,
    struct trace_module *module, const struct trace_text *name)
{
	struct trace_map_slot *slot = trace_map_put(&namer->frames.shortcuts,
	    key_of(event, (struct trace_place){ module, name->hash }, TO_NAME));

	if (slot->object == NULL)
		slot->object = trace_builder_label(&namer->frames.builder,
		    &(struct trace_label_spec){ .name = trace_text_str(name),
			.cat = trace_str_of(event->name),
			.scope = trace_str_of(module->file.path) });
	return slot->object;
}

static inline const struct trace_label *
function_at(
    struct trace_perf_namer *namer, const struct trace_perf_event *event, struct trace_place place)
{
	uint64_t key = key_of(event, place, TO_FUNCTION);
	const struct trace_label *label = trace_map_get(&namer->frames.shortcuts, key);

	if (TRACE_UNLIKELY(label == NULL)) {
		label = label_of(
		    namer, event, place.module, trace_symbols_name_at(namer->symbols, place));
		trace_map_put(&namer->frames.shortcuts, key)->object = label;
	}
	return label;
}

static const struct inlined_frames *
frames_at(
    struct trace_perf_namer *namer, const struct trace_perf_event *event, struct trace_place place)
{
	uint64_t key = key_of(event, place, TO_INLINED);
	struct inlined_frames *found = trace_map_get(&namer->frames.shortcuts, key);

	if (found != NULL)
		return found;

	const struct trace_text *function = trace_symbols_name_at(namer->symbols, place);
	const struct trace_text *const *inlined;
	size_t count = trace_symbols_inlined_at(namer->symbols, place, &inlined);

	found = trace_arena_alloc(trace_builder_batch(&namer->frames.builder)->arena,
	    sizeof(*found) + (count + 1) * sizeof(const struct trace_label *));
	found->count = count + 1;
	for (size_t i = 0; i < count; i++)
		found->labels[i] = label_of(namer, event, place.module, inlined[count - 1 - i]);
	found->labels[count] = label_of(namer, event, place.module, function);
	return trace_map_put(&namer->frames.shortcuts, key)->pointer = found;
}

static void
add_labels(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	for (size_t i = 0; i < sample->stack.count; i++) {
		if (!sample->stack.shows_inlined) {
			const struct trace_label *label =
			    function_at(namer, sample->event, frames[i]);

			*TRACE_PUSH(namer->labels) = label;
			continue;
		}

		const struct inlined_frames *found = frames_at(namer, sample->event, frames[i]);

		for (size_t j = 0; j < found->count; j++)
			*TRACE_PUSH(namer->labels) = found->labels[j];
	}
}

/* The sample's labels must be at hand, and the first is that of the place. */
static const struct trace_label *
label_with_line(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    struct trace_place place)
{
	struct trace_map_slot *slot = trace_map_put(&namer->frames.shortcuts,
	    key_of(sample->event, place, sample->stack.shows_inlined ? TO_INLINED_LINE : TO_LINE));

	if (slot->object == NULL) {
		const struct trace_label *leaf = namer->labels.items[0];
		struct trace_str file;
		uint32_t line = trace_symbols_line_at(namer->symbols, place, &file);

		slot->object = line != 0
		    ? trace_builder_label_at(&namer->frames.builder, leaf, file, line)
		    : leaf;
	}
	return slot->object;
}

void
trace_perf_name_sample(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	const struct trace_perf_event *event = sample->event;

	trace_frames_trim(&namer->frames, MAX_FRAMES_BYTES);
	namer->labels.count = 0;
	if (sample->wait != TRACE_PERF_NO_WAIT)
		*TRACE_PUSH(namer->labels) = marker_label(namer, event,
		    sample->wait == TRACE_PERF_WAITING ? TRACE_FRAME_WAITING
						       : TRACE_FRAME_PREEMPTED);
	add_labels(namer, sample, frames);
	if (sample->stack.end != TRACE_STACK_WHOLE || namer->labels.count >= TRACE_MAX_DEPTH) {
		namer->labels.count = TRACE_MIN(namer->labels.count, TRACE_MAX_DEPTH - 2);
		*TRACE_PUSH(namer->labels) = marker_label(namer, event, TRACE_FRAME_TRUNCATED);
	}

	struct trace_event *made = trace_builder_chain_sample(namer->builder, &namer->frames,
	    namer->labels.items, namer->labels.count, trace_str_of(event->name));

	made->ts = sample->ts;
	made->self = sample->period;
	made->track = trace_builder_named_thread(
	    namer->builder, sample->pid, sample->tid, sample->cpu, trace_str_of(sample->comm));
	if (sample->wait == TRACE_PERF_NO_WAIT && sample->stack.count > 0 &&
	    frames[0].module->kind == TRACE_MODULE_ELF)
		made->label = label_with_line(namer, sample, frames[0]);
}

void
trace_perf_prefetch_names(const struct trace_perf_namer *namer,
    const struct trace_perf_sample *sample, const struct trace_place *frames)
{
	const struct trace_map *shortcuts = &namer->frames.shortcuts;
	bool shows_inlined = sample->stack.shows_inlined;

	for (size_t i = 0; i < sample->stack.count; i++)
		trace_map_prefetch(shortcuts,
		    key_of(sample->event, frames[i], shows_inlined ? TO_INLINED : TO_FUNCTION));
	if (sample->stack.count > 0)
		trace_map_prefetch(shortcuts,
		    key_of(sample->event, frames[0], shows_inlined ? TO_INLINED_LINE : TO_LINE));
}

void
trace_perf_prepare_sample(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	for (size_t i = 0; i < sample->stack.count; i++)
		trace_symbols_start_reading(namer->symbols, frames[i].module,
		    sample->stack.shows_inlined || (i == 0 && sample->wait == TRACE_PERF_NO_WAIT));
}

void
trace_perf_namer_free(struct trace_perf_namer *namer)
{
	trace_frames_free(&namer->frames);
	free((void *)namer->labels.items);
}
