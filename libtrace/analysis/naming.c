#include "analysis/naming.h"

#include "analysis/simplify.h"
#include "base/map.h"

/* What was worked out is remembered, and forgotten all at once when it takes this much. */
enum { MAX_REMEMBERED_BYTES = 8 << 20 };

struct trace_namer {
	struct trace_fields fields;
	bool simplifies;

	struct trace_store *store;
	struct trace_map labels; /* by the old label and the new name */
	struct trace_map texts;  /* simplified, by the original */
	struct trace_buf joined, field_text, simple;
};

struct trace_namer *
trace_namer_new(const struct trace_naming_opts *opts, struct trace_report *report)
{
	struct trace_namer *namer = TRACE_NEW(struct trace_namer);

	namer->simplifies = opts->simplifies;
	namer->store = trace_store_new(0);
	if (opts->name_by != NULL &&
	    trace_fields_parse(&namer->fields, opts->name_by, report) < 0) {
		trace_namer_free(namer);
		return NULL;
	}
	return namer;
}

void
trace_namer_free(struct trace_namer *namer)
{
	if (namer == NULL)
		return;
	free(namer->fields.items);
	trace_store_release(namer->store);
	trace_map_free(&namer->labels);
	trace_map_free(&namer->texts);
	trace_buf_free(&namer->joined);
	trace_buf_free(&namer->field_text);
	trace_buf_free(&namer->simple);
	free(namer);
}

unsigned
trace_namer_needs(const struct trace_namer *namer)
{
	return trace_fields_needs(&namer->fields);
}

static void
forget_if_full(struct trace_namer *namer)
{
	if (namer->store->bytes < MAX_REMEMBERED_BYTES)
		return;
	trace_store_release(namer->store);
	namer->store = trace_store_new(0);
	trace_map_clear(&namer->labels);
	trace_map_clear(&namer->texts);
}

static const struct trace_text *
new_name(struct trace_namer *namer, struct trace_span text)
{
	if (!namer->simplifies)
		return trace_text_new(namer->store, text);
	namer->simple.len = 0;
	trace_simplify(&namer->simple, text);
	return trace_text_new(namer->store, trace_buf_span(&namer->simple));
}

static const struct trace_label *
relabel(struct trace_namer *namer, const struct trace_label *label, struct trace_span name,
    uint64_t name_hash)
{
	uint64_t key = trace_hash_mix(label->hash, name_hash);
	const struct trace_label *known = trace_map_get(&namer->labels, key);

	if (known != NULL)
		return known;
	forget_if_full(namer);

	struct trace_label members = { .name = new_name(namer, name),
		.cat = trace_text_copy(namer->store, label->cat),
		.file = trace_text_copy(namer->store, label->file),
		.scope = trace_text_copy(namer->store, label->scope),
		.line = label->line };

	known = trace_label_new(namer->store, &members);
	trace_map_put(&namer->labels, key)->object = known;
	return known;
}

const struct trace_label *
trace_namer_frame(struct trace_namer *namer, const struct trace_label *label)
{
	if (!namer->simplifies || label->name == NULL)
		return label;
	return relabel(namer, label, trace_text_span(label->name), label->name->hash);
}

const struct trace_label *
trace_namer_label(struct trace_namer *namer, const struct trace_event *event)
{
	struct trace_buf *joined = &namer->joined;

	joined->len = 0;
	for (size_t i = 0; i < namer->fields.count; i++) {
		struct trace_cell cell =
		    trace_field_get(&namer->fields.items[i], event, &namer->field_text);

		if (cell.text.len > 0 && joined->len > 0)
			trace_buf_putc(joined, ' ');
		trace_buf_put_span(joined, cell.text);
	}
	if (joined->len == 0)
		return trace_namer_frame(namer, event->label);

	struct trace_span name = trace_buf_span(joined);

	return relabel(namer, event->label, name, trace_hash(name));
}

struct trace_span
trace_namer_text(struct trace_namer *namer, struct trace_span text)
{
	if (!namer->simplifies || text.len == 0)
		return text;

	uint64_t key = trace_hash(text);
	const struct trace_text *known = trace_map_get(&namer->texts, key);

	if (known == NULL) {
		forget_if_full(namer);
		known = new_name(namer, text);
		trace_map_put(&namer->texts, key)->object = known;
	}
	return trace_text_span(known);
}
