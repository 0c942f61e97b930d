/* Reads the two rings of one thread, trusting nothing in them. */
#ifndef TRACE_COLLECT_RINGS_H
#define TRACE_COLLECT_RINGS_H

#include "collect/clock.h"
#include "collect/scopes.h"
#include "collect/session.h"
#include "collect/sites.h"
#include "collect/steps.h"

union trace_payload {
	char bytes[RING_MAX_TEXT + sizeof(struct ring_cell)];
	uint64_t number;
	struct ring_hello hello;
	struct ring_step step;
	struct ring_outcome outcome;
};

/* What the readers of all rings share. */
struct trace_decoder {
	struct trace_emitter emitter;
	struct trace_clock clock;
	struct trace_sites sites;
	struct trace_steps *steps;
	const struct trace_label *wait_label;
	struct trace_diagnostics *diag;
	int64_t min_dur_ns;
	int64_t events;     /* how many timed records were read, those under --min-dur too */
	int64_t elapsed_ns; /* from each thread's first record to its last, summed */
	union trace_payload payload; /* a private copy, of the record at hand */
};

struct trace_ring {
	struct ring_ends *ends;
	const struct ring_cell *cells;
	uint64_t mask, tail;
	unsigned bad_heads; /* in a row */
};

struct trace_rings {
	struct trace_decoder *decoder;
	struct trace_ring main, side;
	struct trace_scopes scopes;
	int64_t last_ns;             /* no later record is given an earlier time */
	int64_t hello_ns, active_ns; /* of its program's first record (or 0), and of its latest */
	int64_t horizon_ns;          /* a record from after this is garbage */
	bool runs_step;
};

/* Borrows decoder and session. 0, or -1 if the rings cannot be mapped. */
int trace_rings_open(struct trace_rings *, struct trace_decoder *, struct trace_session *,
    uint32_t slot, uint64_t owner);

/* Whether the thread is in mid-record, so that a time it has read may be still to come. */
bool trace_rings_are_busy(const struct trace_rings *rings);

/* Turns all that has been published into events. Gives how many cells that was. */
uint64_t trace_rings_drain(struct trace_rings *rings);

/* Ends what the thread left open, at ts or its last event. */
void trace_rings_abandon(struct trace_rings *rings, int64_t ts);

#endif
