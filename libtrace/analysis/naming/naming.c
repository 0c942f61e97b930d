#include "analysis/naming/naming.h"

#include "analysis/naming/rename.h"
#include "analysis/naming/simplify.h"
#include "base/map.h"

/* What was worked out is remembered, and forgotten all at once when it takes this much. */
enum { MAX_REMEMBERED_BYTES = 8 << 20 };

struct trace_naming {
	struct trace_fields fields;
	bool simplifies, rewrites;
	TRACE_ARRAY(struct trace_rename *) renames;

	struct trace_arena *arena;
	struct trace_map labels; /* by the old label and the new name */
	struct trace_map texts;  /* rewritten, by the original */
	struct trace_buf joined, field_text, simple;
};

struct trace_naming *
trace_naming_new(const struct trace_naming_opts *opts, struct trace_diagnostics *diag)
{
	struct trace_naming *naming = TRACE_NEW(struct trace_naming);

	naming->simplifies = opts->simplifies;
	naming->rewrites = trace_naming_rewrites(opts);
	naming->arena = trace_arena_new(0);
	if (opts->name_by != NULL && trace_fields_parse(&naming->fields, opts->name_by, diag) < 0) {
		trace_naming_free(naming);
		return NULL;
	}
	for (size_t i = 0; i < opts->renames.count; i++) {
		struct trace_rename *rename = trace_rename_new(opts->renames.items[i], diag);

		if (rename == NULL) {
			trace_naming_free(naming);
			return NULL;
		}
		*TRACE_PUSH(naming->renames) = rename;
	}
	return naming;
}

void
trace_naming_free(struct trace_naming *naming)
{
	if (naming == NULL)
		return;
	free(naming->fields.items);
	for (size_t i = 0; i < naming->renames.count; i++)
		trace_rename_free(naming->renames.items[i]);
	free((void *)naming->renames.items);
	trace_arena_release(naming->arena);
	trace_map_free(&naming->labels);
	trace_map_free(&naming->texts);
	trace_buf_free(&naming->joined);
	trace_buf_free(&naming->field_text);
	trace_buf_free(&naming->simple);
	free(naming);
}

const struct trace_fields *
trace_naming_fields(const struct trace_naming *naming)
{
	return &naming->fields;
}

unsigned
trace_naming_needs(const struct trace_naming *naming)
{
	return trace_fields_needs(&naming->fields);
}

static void
forget_if_full(struct trace_naming *naming)
{
	if (naming->arena->bytes < MAX_REMEMBERED_BYTES)
		return;
	trace_arena_release(naming->arena);
	naming->arena = trace_arena_new(0);
	trace_map_clear(&naming->labels);
	trace_map_clear(&naming->texts);
}

static const struct trace_text *
new_name(struct trace_naming *naming, struct trace_str text)
{
	if (!naming->rewrites)
		return trace_text_new(naming->arena, text);
	naming->simple.len = 0;
	if (naming->simplifies)
		trace_simplify(&naming->simple, text);
	else
		trace_buf_put_str(&naming->simple, text);
	for (size_t i = 0; i < naming->renames.count; i++)
		trace_rename_apply(naming->renames.items[i], &naming->simple);
	return trace_text_new(naming->arena, trace_buf_str(&naming->simple));
}

static const struct trace_label *
relabel(struct trace_naming *naming, const struct trace_label *label, struct trace_str name,
    uint64_t name_hash)
{
	uint64_t key = trace_hash_mix(label->hash, name_hash);
	const struct trace_label *known = trace_map_get(&naming->labels, key);

	if (known != NULL)
		return known;
	forget_if_full(naming);

	struct trace_label members = { .name = new_name(naming, name),
		.cat = trace_text_copy(naming->arena, label->cat),
		.file = trace_text_copy(naming->arena, label->file),
		.scope = trace_text_copy(naming->arena, label->scope),
		.line = label->line };

	known = trace_label_new(naming->arena, &members);
	trace_map_put(&naming->labels, key)->object = known;
	return known;
}

struct trace_str
trace_naming_plain_name(struct trace_naming *naming, const struct trace_event *event)
{
	struct trace_buf *joined = &naming->joined;

	joined->len = 0;
	for (size_t i = 0; i < naming->fields.count; i++) {
		struct trace_cell cell =
		    trace_field_get(&naming->fields.items[i], event, &naming->field_text);

		if (cell.text.len > 0 && joined->len > 0)
			trace_buf_putc(joined, ' ');
		trace_buf_put_str(joined, cell.text);
	}
	return joined->len > 0 ? trace_buf_str(joined) : trace_text_str(event->label->name);
}

struct trace_str
trace_naming_name(struct trace_naming *naming, const struct trace_event *event)
{
	return trace_naming_text(naming, trace_naming_plain_name(naming, event));
}

const struct trace_label *
trace_naming_label(struct trace_naming *naming, const struct trace_event *event)
{
	const struct trace_label *label = event->label;
	struct trace_str name = trace_naming_plain_name(naming, event);

	if (naming->joined.len > 0)
		return relabel(naming, label, name, trace_hash(name));
	return naming->rewrites && label->name != NULL
	    ? relabel(naming, label, name, label->name->hash)
	    : label;
}

struct trace_str
trace_naming_text(struct trace_naming *naming, struct trace_str text)
{
	if (!naming->rewrites || text.len == 0)
		return text;

	uint64_t key = trace_hash(text);
	const struct trace_text *known = trace_map_get(&naming->texts, key);

	if (known == NULL) {
		forget_if_full(naming);
		known = new_name(naming, text);
		trace_map_put(&naming->texts, key)->object = known;
	}
	return trace_text_str(known);
}
