#include "collect/sites.h"

#include "base/file.h"
#include "symbols/lists.h"
#include "symbols/symbols.h"

enum { MAX_SITE_TEXT = 3 * (RING_MAX_TEXT + 1) };

void
trace_sites_start(struct trace_sites *sites, int fd, struct trace_builder *builder,
    struct trace_diagnostics *diag)
{
	*sites = (struct trace_sites){ .fd = fd, .builder = builder };
	*TRACE_PUSH(sites->by_id) = (struct trace_site){
		.label = trace_builder_label(
		    builder, &(struct trace_label_spec){ .name = TRACE_STR("[unknown]") })
	};
	sites->symbols = trace_symbols_new(&(struct trace_symbols_opts){ 0 }, diag);
}

void
trace_sites_free(struct trace_sites *sites)
{
	free(sites->by_id.items);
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
	struct ring_site site;
	char text[MAX_SITE_TEXT];

	if (trace_read_at(sites->fd, &site, sizeof(site), ring_site_offset(id)) < 0 ||
	    site.text_size > sizeof(text) || site.text > RING_SITE_TEXT - site.text_size ||
	    trace_read_at(sites->fd, text, site.text_size, ring_text_offset(site.text)) < 0)
		return NULL;

	struct trace_label_spec spec = { .line = site.line };
	struct trace_str rest = { text, site.text_size };

	if (!trace_str_split(&rest, '\0', &spec.name) || !trace_str_split(&rest, '\0', &spec.cat) ||
	    !trace_str_split(&rest, '\0', &spec.file) || rest.len > 0)
		return NULL;
	spec.cat = absent_if_empty(spec.cat);
	spec.file = absent_if_empty(spec.file);
	while (sites->by_id.count <= id)
		*TRACE_PUSH(sites->by_id) = (struct trace_site){ 0 };
	sites->by_id.items[id] =
	    (struct trace_site){ .label = trace_builder_label(sites->builder, &spec),
		    .flags = site.important != 0 ? TRACE_FLAG_IMPORTANT : 0 };
	return &sites->by_id.items[id];
}

const struct trace_site *
trace_sites_get(struct trace_sites *sites, uint32_t id)
{
	const struct trace_site *site = trace_sites_known(sites, id);

	return site != NULL ? site : load_site(sites, id);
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
	sites->by_id.items[id].is_mapped = true;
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
