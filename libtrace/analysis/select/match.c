#include "analysis/select/match.h"

#include "base/text.h"
#include "model/fields.h"

enum { MEMO_SLOTS = 1 << 14 };

/* Recent answers by hash, so that a glob runs once for a name. The low bit is the answer. */
struct memo {
	uint64_t slots[MEMO_SLOTS];
};

struct trace_matcher {
	const struct trace_select_opts *opts;
	bool tests_labels, tests_tracks;
	struct trace_buf scratch;
	struct memo labels, tracks, stacks, periods;
};

static bool
recall(const struct memo *memo, uint64_t hash, bool *answer)
{
	uint64_t slot = memo->slots[hash % MEMO_SLOTS];

	*answer = (slot & 1) != 0;
	return (slot | 1) == (hash | 3);
}

static bool
remember(struct memo *memo, uint64_t hash, bool answer)
{
	memo->slots[hash % MEMO_SLOTS] = ((hash | 3) - 1) | answer;
	return answer;
}

static bool
any_glob_matches(const struct trace_patterns *globs, struct trace_str text)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (trace_glob_match(globs->items[i], text))
			return true;
	}
	return false;
}

static bool
text_passes(const struct trace_patterns *globs, const struct trace_text *text)
{
	return globs->count == 0 || any_glob_matches(globs, trace_text_str(text));
}

static bool
cat_passes(const struct trace_patterns *globs, const struct trace_text *cat)
{
	struct trace_str rest = trace_text_str(cat), member;

	if (text_passes(globs, cat))
		return true;
	while (trace_str_split(&rest, ',', &member)) {
		if (any_glob_matches(globs, trace_str_trim(member)))
			return true;
	}
	return false;
}

static bool
id_passes(const struct trace_patterns *lists, const struct trace_text *id)
{
	for (size_t i = 0; i < lists->count; i++) {
		struct trace_str rest = trace_str_of(lists->items[i]), member;

		if (trace_str_equal(rest, trace_text_str(id)))
			return true;
		while (trace_str_split(&rest, ',', &member)) {
			if (trace_str_equal(member, trace_text_str(id)))
				return true;
		}
	}
	return lists->count == 0;
}

static bool
label_passes(struct trace_matcher *matcher, const struct trace_label *label)
{
	bool answer;

	if (recall(&matcher->labels, label->frame_hash, &answer))
		return answer;
	return remember(&matcher->labels, label->frame_hash,
	    text_passes(&matcher->opts->names, label->name) &&
		cat_passes(&matcher->opts->cats, label->cat));
}

static bool
track_passes(struct trace_matcher *matcher, const struct trace_track *track)
{
	const struct trace_select_opts *opts = matcher->opts;
	bool answer;

	if (recall(&matcher->tracks, track->hash, &answer))
		return answer;
	return remember(&matcher->tracks, track->hash,
	    id_passes(&opts->pids, track->pid) && id_passes(&opts->tids, track->tid) &&
		text_passes(&opts->threads, track->thread_name));
}

/* Remembers each frame on the way, so that deep stacks are not walked again and again. */
static bool
is_in_subtree(struct trace_matcher *matcher, const struct trace_stack *leaf)
{
	const struct trace_stack *frame = leaf;
	bool answer = false;

	for (; frame != NULL; frame = frame->parent) {
		if (recall(&matcher->stacks, frame->hash, &answer))
			break;
		answer = text_passes(&matcher->opts->subtrees, frame->label->name);
		if (answer) {
			remember(&matcher->stacks, frame->hash, true);
			break;
		}
	}
	for (; leaf != frame; leaf = leaf->parent)
		remember(&matcher->stacks, leaf->hash, answer);
	return answer;
}

static bool
field_matches(struct trace_matcher *matcher, const struct trace_field_test *test,
    const struct trace_event *event)
{
	struct trace_cell cell = trace_field_get(&test->field, event, &matcher->scratch);

	return cell.kind != TRACE_CELL_ABSENT && trace_glob_match(test->glob, cell.text);
}

static bool
any_arg_matches(struct trace_matcher *matcher, const struct trace_event *event)
{
	for (size_t i = 0; i < matcher->opts->args.count; i++) {
		if (field_matches(matcher, &matcher->opts->args.items[i], event))
			return true;
	}
	return false;
}

static bool
each_field_matches(struct trace_matcher *matcher, const struct trace_event *event)
{
	const struct trace_field_test *tests = matcher->opts->fields.items;
	size_t count = matcher->opts->fields.count;

	for (size_t i = 0; i < count; i++) {
		bool matches = false;

		for (size_t other = 0; other < count && !matches; other++)
			matches = trace_str_equal(tests[other].field.name, tests[i].field.name) &&
			    field_matches(matcher, &tests[other], event);
		if (!matches)
			return false;
	}
	return true;
}

bool
trace_matcher_passes(struct trace_matcher *matcher, const struct trace_event *event)
{
	const struct trace_select_opts *opts = matcher->opts;

	if (opts->has_min_dur && event->dur < opts->min_dur_ns)
		return false;
	if (opts->has_max_depth && (event->depth < 0 || event->depth > opts->max_depth))
		return false;
	return (!trace_choice_is_made(&opts->choice) ||
		   trace_choice_passes(&opts->choice, event)) &&
	    (!matcher->tests_labels || label_passes(matcher, event->label)) &&
	    (!matcher->tests_tracks || track_passes(matcher, event->track)) &&
	    (opts->subtrees.count == 0 || is_in_subtree(matcher, event->stack)) &&
	    (opts->args.count == 0 || any_arg_matches(matcher, event)) &&
	    each_field_matches(matcher, event);
}

bool
trace_matcher_may_pass_slice(struct trace_matcher *matcher, const struct trace_label *label)
{
	const struct trace_select_opts *opts = matcher->opts;

	return opts->inverts ||
	    (trace_choice_allows(&opts->choice, TRACE_TYPE_SLICE) && label_passes(matcher, label));
}

bool
trace_matcher_may_pass_scheduler(const struct trace_matcher *matcher)
{
	const struct trace_select_opts *opts = matcher->opts;

	return opts->inverts || trace_choice_allows(&opts->choice, TRACE_TYPE_SCHED) ||
	    trace_choice_allows(&opts->choice, TRACE_TYPE_STATE);
}

bool
trace_matcher_needs_meta(const struct trace_matcher *matcher, const struct trace_event *meta)
{
	const struct trace_select_opts *opts = matcher->opts;

	if (opts->inverts)
		return (opts->choice.types & 1U << TRACE_TYPE_META) == 0;
	if (meta->phase == TRACE_META_MEMBER || opts->has_context)
		return true;
	if (trace_str_starts_with(trace_text_str(meta->label->name), TRACE_STR("thread_")) &&
	    !id_passes(&opts->tids, meta->track->tid))
		return false;
	return id_passes(&opts->pids, meta->track->pid);
}

bool
trace_matcher_opens_period(struct trace_matcher *matcher, const struct trace_event *event)
{
	const struct trace_label *label = event->label;
	bool answer;

	if (!trace_event_is_sliced(event) || !trace_event_is_timed(event))
		return false;
	if (recall(&matcher->periods, label->frame_hash, &answer))
		return answer;
	return remember(
	    &matcher->periods, label->frame_hash, text_passes(&matcher->opts->during, label->name));
}

struct trace_matcher *
trace_matcher_new(const struct trace_select_opts *opts)
{
	struct trace_matcher *matcher = TRACE_NEW(struct trace_matcher);

	matcher->opts = opts;
	matcher->tests_labels = opts->names.count + opts->cats.count > 0;
	matcher->tests_tracks = opts->pids.count + opts->tids.count + opts->threads.count > 0;
	return matcher;
}

void
trace_matcher_free(struct trace_matcher *matcher)
{
	trace_buf_free(&matcher->scratch);
	free(matcher);
}
