/*
 * Each link becomes a flow of its own, whose id both of its slices carry. Perfetto then has nothing
 * to bind by time, and draws the same arrows where an id was used again or a cause has many
 * effects. A slice is written before its links are met, so the first pass lists the ids of each.
 */
#include "export/perfetto/writer.h"

enum { MEMORY_SHARE = 16 };

/* A slice's latest entry is kept under its id, and each earlier one under a number. */
struct entry {
	uint64_t flow_id;
	uint64_t earlier; /* 0 for none */
};

static uint64_t
key_of_entry(uint64_t number)
{
	return ~number; /* no slice has a negative id */
}

static int
add_entry(struct writer *writer, int64_t slice_id, uint64_t flow_id)
{
	struct entry latest, added = { flow_id, 0 };
	int status = trace_spill_map_get(writer->flows, (uint64_t)slice_id, &latest);

	if (status > 0) {
		added.earlier = ++writer->flow_entries;
		status = trace_spill_map_put(writer->flows, key_of_entry(added.earlier), &latest);
	}
	return status < 0 ? -1 : trace_spill_map_put(writer->flows, (uint64_t)slice_id, &added);
}

void
trace_perfetto_note_link(struct writer *writer, const struct trace_event *point)
{
	const struct trace_link *link = trace_event_link(point);

	if (link == NULL || link->cause_id == 0 || link->slice_id == 0 || writer->has_failed)
		return;
	if (writer->flows == NULL)
		writer->flows = trace_spill_map_new(
		    sizeof(struct entry), writer->max_bytes / MEMORY_SHARE, writer->diag);

	/* The time keeps the flows of files apart that are joined with cat. */
	uint64_t flow_id = trace_hash_mix((uint64_t)point->ts, ++writer->flow_entries);

	writer->has_failed = add_entry(writer, link->cause_id, flow_id) < 0 ||
	    add_entry(writer, link->slice_id, flow_id) < 0;
}

void
trace_perfetto_put_flow_ids(struct writer *writer, int64_t slice_id)
{
	uint64_t key = (uint64_t)slice_id;
	struct entry entry;

	while (writer->flows != NULL && !writer->has_failed) {
		int status = trace_spill_map_get(writer->flows, key, &entry);

		writer->has_failed = status < 0;
		if (status > 0)
			trace_proto_put_fixed64(&writer->out, EVENT_FLOW_IDS, entry.flow_id);
		if (status <= 0 || entry.earlier == 0)
			return;
		key = key_of_entry(entry.earlier);
	}
}
