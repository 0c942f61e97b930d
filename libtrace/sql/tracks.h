/* Gives processes, threads and tracks their ids, which count from 1, and their rows. */
#ifndef TRACE_SQL_TRACKS_H
#define TRACE_SQL_TRACKS_H

#include "sql/rows.h"

struct trace_sql_tracks;

/* The tracks of one process and name. Async ids take turns on them, so they stay few. */
struct trace_sql_track_pool;

/* Borrows rows. */
struct trace_sql_tracks *trace_sql_tracks_new(struct trace_sql_rows *rows);
void trace_sql_tracks_free(struct trace_sql_tracks *tracks);

/* Takes the name that a meta event gives to a thread or process. */
void trace_sql_tracks_name(struct trace_sql_tracks *tracks, const struct trace_event *meta);

int64_t trace_sql_utid(struct trace_sql_tracks *tracks, const struct trace_track *track);

/* For a thread of the same input as near, of which only the tid and perhaps a name are known. */
int64_t trace_sql_utid_of_tid(struct trace_sql_tracks *tracks, const struct trace_track *near,
    struct trace_str tid, struct trace_str name);

int64_t trace_sql_thread_track(struct trace_sql_tracks *tracks, const struct trace_track *track);
int64_t trace_sql_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_event *counter, struct trace_str series);

/* A track that no open async slice is on, and the pool to give it back to. */
int64_t trace_sql_borrow_track(struct trace_sql_tracks *tracks, const struct trace_event *root,
    struct trace_sql_track_pool **pool);
void trace_sql_return_track(struct trace_sql_track_pool *pool, int64_t track_id);

/* Adds the rows of the threads and processes, whose names may come at any time before. */
void trace_sql_tracks_finish(struct trace_sql_tracks *tracks);

#endif
