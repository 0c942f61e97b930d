#include "collect/sites.h"

#include "symbols/lists.h"
#include "symbols/symbols.h"

enum { MAX_SITE_TEXT = 3 * (RING_MAX_TEXT + 1) };

void
trace_sites_start(struct trace_sites *sites, const struct ring_arena *arena,
    struct trace_builder *builder, struct trace_diagnostics *diag)
{
	*sites = (struct trace_sites){ .arena = arena, .builder = builder };
	sites->by_id = trace_alloc_zeroed(RING_SITES, sizeof(*sites->by_id));
	sites->by_id[0].label = trace_builder_label(
	    builder, &(struct trace_label_spec){ .name = TRACE_STR("[unknown]") });
	sites->symbols = trace_symbols_new(&(struct trace_symbols_opts){ 0 }, diag);
}

void
trace_sites_free(struct trace_sites *sites)
{
	free(sites->by_id);
	trace_map_free(&sites->functions);
	trace_symbols_free(sites->symbols);
}

static struct trace_str
absent_if_empty(struct trace_str text)
{
	return text.len > 0 ? text : TRACE_NO_STR;
}

static const struct trace_site *
load_site(struct trace_sites *sites, uint32_t id)
{
	const volatile struct ring_site *shared = &sites->arena->sites[id];
	uint32_t offset = shared->text, size = shared->text_size;
	struct trace_label_spec spec = { .line = shared->line };
	char text[MAX_SITE_TEXT];
	struct trace_str rest = { text, size };

	if (size > sizeof(text) || offset > RING_SITE_TEXT - size)
		return NULL;
	memcpy(text, sites->arena->site_text + offset, size);
	if (!trace_str_split(&rest, '\0', &spec.name) || !trace_str_split(&rest, '\0', &spec.cat) ||
	    !trace_str_split(&rest, '\0', &spec.file) || rest.len > 0)
		return NULL;
	spec.cat = absent_if_empty(spec.cat);
	spec.file = absent_if_empty(spec.file);
	sites->by_id[id] = (struct trace_site){ .label = trace_builder_label(sites->builder, &spec),
		.flags = shared->important != 0 ? TRACE_FLAG_IMPORTANT : 0 };
	return &sites->by_id[id];
}

const struct trace_site *
trace_sites_get(struct trace_sites *sites, uint32_t id)
{
	return sites->by_id[id].label != NULL ? &sites->by_id[id] : load_site(sites, id);
}

static void
read_build_id(struct trace_file_id *id, struct trace_str hex)
{
	uint64_t byte;

	for (; hex.len >= 2 && id->build_id_len < TRACE_BUILD_ID_BYTES;
	     hex = trace_str_after(hex, 2)) {
		if (trace_take_address(&(struct trace_str){ hex.bytes, 2 }, &byte))
			id->build_id[id->build_id_len++] = (uint8_t)byte;
	}
}

/* Each module is given an address space of its own, with its site for a pid. */
static void
map_module(struct trace_sites *sites, uint32_t id, const struct trace_label *module)
{
	struct trace_mapping mapping = { .start = module->line,
		.len = UINT64_C(1) << (64 - RING_NUMBER_SHIFT),
		.path = trace_text_str(module->name) };

	read_build_id(&mapping.id, trace_text_str(module->cat));
	trace_symbols_map(sites->symbols, id, &mapping);
	sites->by_id[id].is_mapped = true;
}

static const struct trace_label *
load_function(struct trace_sites *sites, uint64_t what)
{
	uint32_t id = ring_site_of(what);
	const struct trace_site *module = trace_sites_get(sites, id);

	if (module == NULL)
		return NULL;
	if (id != 0 && !module->is_mapped)
		map_module(sites, id, module->label);

	const struct trace_text *name =
	    trace_symbols_name(sites->symbols, id, ring_number_of(what));
	const struct trace_label *label = trace_builder_label(
	    sites->builder, &(struct trace_label_spec){ .name = trace_text_str(name) });

	trace_map_put(&sites->functions, trace_hash_mix(0, what))->object = label;
	return label;
}

const struct trace_label *
trace_sites_function(struct trace_sites *sites, uint64_t what)
{
	const struct trace_label *label = trace_sites_known_function(sites, what);

	return label != NULL ? label : load_function(sites, what);
}
