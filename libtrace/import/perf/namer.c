#include "import/perf/namer.h"

#include "base/limits.h"
#include "symbols/module.h"

enum { MAX_FRAMES_BYTES = 48 << 20 };

/* What a shortcut leads to, as part of its key. */
enum shortcut { TO_FUNCTION, TO_INLINED, TO_LABEL };

/* The frames at one place, the innermost first. */
struct frames_at {
	const struct trace_label
	    *leaf; /* the innermost with its line, once a sample was taken here */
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
	    key_of(event, (struct trace_place){ module, name->hash }, TO_LABEL));

	if (slot->object == NULL)
		slot->object = trace_builder_label(&namer->frames.builder,
		    &(struct trace_label_spec){ .name = trace_text_str(name),
			.cat = trace_str_of(event->name),
			.scope = trace_str_of(module->file.path) });
	return slot->object;
}

static struct frames_at *
look_up(struct trace_perf_namer *namer, const struct trace_perf_event *event,
    struct trace_place place, bool shows_inlined)
{
	const struct trace_text *function = trace_symbols_name_at(namer->symbols, place);
	const struct trace_text *const *inlined = NULL;
	size_t count =
	    shows_inlined ? trace_symbols_inlined_at(namer->symbols, place, &inlined) : 0;
	struct frames_at *found =
	    trace_arena_alloc(trace_builder_batch(&namer->frames.builder)->arena,
		sizeof(*found) + (count + 1) * sizeof(const struct trace_label *));

	*found = (struct frames_at){ .count = count + 1 };
	for (size_t i = 0; i < count; i++)
		found->labels[i] = label_of(namer, event, place.module, inlined[count - 1 - i]);
	found->labels[count] = label_of(namer, event, place.module, function);
	return found;
}

/* The table of all places is mostly leaves that were seen once, so a small one stands before it. */
static inline struct frames_at *
frames_at(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    struct trace_place place)
{
	bool shows_inlined = sample->stack.shows_inlined;
	uint64_t key = key_of(sample->event, place, shows_inlined ? TO_INLINED : TO_FUNCTION);
	struct trace_map_slot *recent = &namer->recent[key % TRACE_COUNT_OF(namer->recent)];

	if (recent->key == key && recent->pointer != NULL)
		return recent->pointer;

	struct frames_at *found = trace_map_get(&namer->frames.shortcuts, key);

	if (found == NULL) {
		found = look_up(namer, sample->event, place, shows_inlined);
		trace_map_put(&namer->frames.shortcuts, key)->pointer = found;
	}
	*recent = (struct trace_map_slot){ .key = key, .pointer = found };
	return found;
}

static const struct trace_label *
label_with_line(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    struct trace_place place)
{
	struct frames_at *found = frames_at(namer, sample, place);

	if (found->leaf == NULL) {
		struct trace_str file;
		uint32_t line = trace_symbols_line_at(namer->symbols, place, &file);

		found->leaf = line != 0
		    ? trace_builder_label_at(&namer->frames.builder, found->labels[0], file, line)
		    : found->labels[0];
	}
	return found->leaf;
}

void
trace_perf_name_sample(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	const struct trace_perf_event *event = sample->event;

	if (trace_frames_trim(&namer->frames, MAX_FRAMES_BYTES))
		memset(namer->recent, 0, sizeof(namer->recent));
	namer->labels.count = 0;
	if (sample->wait != TRACE_PERF_NO_WAIT)
		*TRACE_PUSH(namer->labels) = marker_label(namer, event,
		    sample->wait == TRACE_PERF_WAITING ? TRACE_FRAME_WAITING
						       : TRACE_FRAME_PREEMPTED);
	for (size_t i = 0; i < sample->stack.count; i++) {
		const struct frames_at *found = frames_at(namer, sample, frames[i]);

		for (size_t j = 0; j < found->count; j++)
			*TRACE_PUSH(namer->labels) = found->labels[j];
	}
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
trace_perf_prepare_sample(struct trace_perf_namer *namer, const struct trace_perf_sample *sample,
    const struct trace_place *frames)
{
	for (size_t i = sample->stack.kernel_count; i < sample->stack.count; i++)
		frames_at(namer, sample, frames[i]);
	if (sample->stack.kernel_count == 0 && sample->stack.count > 0)
		label_with_line(namer, sample, frames[0]);
}

void
trace_perf_namer_free(struct trace_perf_namer *namer)
{
	trace_frames_free(&namer->frames);
	free((void *)namer->labels.items);
}
