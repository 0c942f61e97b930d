#include "export/timeline/links.h"

#include <inttypes.h>

#include "base/spill_array.h"
#include "base/spill_map.h"
#include "base/varint.h"
#include "model/ancestry.h"

enum { BLOB_LINK_COUNT = 4096 };

enum { CAUSE, EFFECT, ENDS };

struct link {
	int64_t slice_ids[ENDS];
};

struct place {
	int64_t start, dur;
	uint32_t track;
	uint16_t row;
	bool is_drawn;
};

struct links {
	struct blobs *blobs;
	struct trace_spill_array list;
	struct trace_spill_map *places; /* by slice id, of the slices that have links */
	bool has_any, has_stated_parents;

	/* While they are stored. */
	struct trace_buf *json, bytes;
	uint32_t blob_count, link_count;
	int64_t last_start;
	int64_t earliest, latest; /* of the starts of the blob's slices */
	int64_t longest_ns;
	int result;
};

struct links *
trace_links_new(struct blobs *blobs, size_t max_bytes)
{
	struct links *links = TRACE_NEW(struct links);

	links->blobs = blobs;
	links->places = trace_spill_map_new(sizeof(struct place), max_bytes, blobs->diag);
	return links;
}

void
trace_links_free(struct links *links)
{
	trace_spill_array_free(&links->list);
	trace_spill_map_free(links->places);
	trace_buf_free(&links->bytes);
	free(links);
}

int
trace_links_note(struct links *links, const struct trace_event *event)
{
	static const struct place not_drawn;
	struct link link = { 0 };

	if (trace_event_link(event) != NULL)
		link = (struct link){ { event->link->cause_id, event->link->slice_id } };
	else if ((event->flags & TRACE_FLAG_LINKED) != 0)
		link = (struct link){ { trace_parent_id(event), trace_slice_id(event) } };
	if (link.slice_ids[CAUSE] == 0 || link.slice_ids[EFFECT] == 0 ||
	    link.slice_ids[CAUSE] == link.slice_ids[EFFECT])
		return 0;
	links->has_any = true;
	links->has_stated_parents |= event->type != TRACE_TYPE_FLOW;
	for (int end = 0; end < ENDS; end++) {
		if (trace_spill_map_put(links->places, (uint64_t)link.slice_ids[end], &not_drawn) !=
		    0)
			return -1;
	}
	return trace_spill_array_add(&links->list, &link, sizeof(link), links->blobs->diag);
}

int
trace_links_place(struct links *links, int64_t slice_id, uint32_t track, struct box *box)
{
	struct place place;
	int found =
	    links->has_any ? trace_spill_map_get(links->places, (uint64_t)slice_id, &place) : 0;

	if (found <= 0)
		return found;
	place.start = box->start;
	place.dur = box->dur;
	place.track = track;
	place.row = box->row;
	place.is_drawn = true;
	box->flags |= BOX_HAS_LINKS;
	return trace_spill_map_put(links->places, (uint64_t)slice_id, &place);
}

/* The index gives the times that each blob covers, so a click opens only a few. */
static int
end_blob(struct links *links)
{
	/* An arrow is of use only while both of its slices are in the page. */
	struct blob blob = { BLOB_LINKS, links->blob_count, .grain_ns = links->longest_ns };

	trace_buf_printf(links->json, "%s[%" PRId64 ",%" PRId64 "]",
	    links->blob_count++ > 0 ? "," : "", links->earliest, links->latest);
	links->link_count = 0;
	return trace_blobs_add(links->blobs, blob, &links->bytes);
}

static int
put_link(struct links *links, const struct link *link)
{
	struct place places[ENDS];

	for (int end = 0; end < ENDS; end++) {
		if (trace_spill_map_get(
			links->places, (uint64_t)link->slice_ids[end], &places[end]) < 0)
			return -1;
		if (!places[end].is_drawn)
			return 0;
	}
	if (links->link_count++ == 0) {
		links->earliest = links->latest = places[CAUSE].start;
		links->last_start = links->longest_ns = 0;
	}
	links->longest_ns =
	    TRACE_MAX(links->longest_ns, TRACE_MIN(places[CAUSE].dur, places[EFFECT].dur));
	for (const struct place *place = places; place < places + ENDS; place++) {
		trace_buf_put_varint(&links->bytes, place->track);
		trace_buf_put_varint(&links->bytes, place->row);
		trace_buf_put_varint(&links->bytes, trace_zigzag(place->start - links->last_start));
		trace_buf_put_varint(&links->bytes, (uint64_t)place->dur);
		links->last_start = place->start;
		links->earliest = TRACE_MIN(links->earliest, place->start);
		links->latest = TRACE_MAX(links->latest, place->start);
	}
	return links->link_count == BLOB_LINK_COUNT ? end_blob(links) : 0;
}

static void
visit_link(void *context, const void *link)
{
	struct links *links = context;

	if (links->result == 0)
		links->result = put_link(links, link);
}

int
trace_links_store(struct links *links, struct trace_buf *json)
{
	links->json = json;
	trace_buf_printf(json, "\"hasStatedParents\":%s,\"links\":[",
	    links->has_stated_parents ? "true" : "false");
	if (trace_spill_array_visit(
		&links->list, sizeof(struct link), visit_link, links, links->blobs->diag) != 0 ||
	    links->result != 0 || (links->link_count > 0 && end_blob(links) != 0))
		return -1;
	trace_buf_putc(json, ']');
	return 0;
}
