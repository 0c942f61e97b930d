/* Cuts a trace into packets, and finds its way on after damage. */
#ifndef TRACE_IMPORT_PERFETTO_FRAMING_H
#define TRACE_IMPORT_PERFETTO_FRAMING_H

#include "base/protobuf.h"
#include "base/source.h"
#include "base/spill_file.h"

/* One pass over the packets of a source. Each call gives 0, or -1 after trace_fail(). */
struct packet_walk {
	struct trace_source *source;
	const char *name; /* for messages */
	struct trace_diagnostics *diag;
	int (*visit)(void *context, struct trace_str packet);
	int (*pause)(void *context); /* the producer has stalled; may be NULL */
	void *context;

	/* The rest is the walk's own, and starts as zeros. */
	uint64_t offset; /* of the packet being visited, in the input */
	bool is_expanding, has_looked_ahead;
	struct trace_buf packet;      /* a copy of it, where the source cannot seek */
	struct trace_spill_file rest; /* of such a source, from the packet that looked ahead */
	struct trace_source *rest_source;
};

int trace_perfetto_walk(struct packet_walk *walk);

/* During a visit: visits the packets inside a field of compressed ones. */
int trace_perfetto_walk_compressed(struct packet_walk *walk, struct trace_proto_field field);

/*
 * During a visit, and at most once: gives that packet and all later ones to another visitor. The
 * walk then goes on as if nothing had happened, so damage is not reported here.
 */
int trace_perfetto_walk_ahead(struct packet_walk *walk, struct packet_walk *ahead);

/* Report the packet being visited. The second gives -1. */
void trace_perfetto_report_damage(struct packet_walk *, enum trace_count kind, const char *what);
int trace_perfetto_refuse(struct packet_walk *walk, const char *what);

/* Whether the bytes could be the start of a trace. */
bool trace_perfetto_starts_trace(struct trace_str head);

/* Adds what a gzip or zlib stream holds to out. False if it is damaged or over 64 MiB. */
bool trace_perfetto_inflate(struct trace_str in, struct trace_buf *out);

#endif
