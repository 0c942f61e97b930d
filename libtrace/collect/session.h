/* The recorder's hold on the shared memory of runtime/ring.h. */
#ifndef TRACE_COLLECT_SESSION_H
#define TRACE_COLLECT_SESSION_H

#include "base/diagnostics.h"
#include "base/map.h"
#include "runtime/ring.h"

struct trace_session {
	struct ring_arena *arena;
	struct ring_settings settings; /* the true ones, whatever happens to the arena's */
	int fd;
	struct trace_map rings; /* those that are mapped, by their offset */
	char address[96];       /* the value of TRACEPIPE_SESSION */

	/* The kernel clears arena->recorder through these when the thread dies. */
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
};

/* One at a time, used on the thread that made it. NULL on failure. */
struct trace_session *trace_session_new(
    bool use_counter, bool drop, struct trace_diagnostics *diag);

/* Programs stop recording, and none waits any longer. One that starts later runs on in silence. */
void trace_session_stop(struct trace_session *session);

/* Stops it. A program that starts later reports that the recording has ended. Accepts NULL. */
void trace_session_free(struct trace_session *session);

/* Maps a thread's rings, for as long as the session lasts. NULL with errno set on failure. */
struct ring_cell *trace_session_rings(struct trace_session *session, struct ring_place place);

/* Whether any process that joined, or a fork of one, still runs its program. */
bool trace_session_has_programs(struct trace_session *session);

/* Lets no more programs join. False, with nothing done, if one still runs. */
bool trace_session_close_to_programs(struct trace_session *session);

/* Puts the arena's header right; true if a program had written over it. */
bool trace_session_mend(struct trace_session *session);

#endif
