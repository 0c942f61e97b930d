/* Gives tracks their ids, which count from 1, and their rows. */
#ifndef TRACE_SQL_TRACKS_H
#define TRACE_SQL_TRACKS_H

#include "sql/tasks.h"

struct trace_sql_tracks;

/* Borrows all. If a temporary file fails, that goes to diag and the ids that follow are 0. */
struct trace_sql_tracks *trace_sql_tracks_new(
    struct trace_sql_rows *rows, struct trace_sql_tasks *tasks, struct trace_diagnostics *diag);
void trace_sql_tracks_free(struct trace_sql_tracks *tracks);

/* Whether the slice is on a track of an async id, which it shares with its descendants alone. */
bool trace_sql_borrows_track(const struct trace_event *slice);

/* Slices must come by their starts. One that borrows a track gets one that is free by then. */
int64_t trace_sql_slice_track(struct trace_sql_tracks *tracks, const struct trace_event *slice);

int64_t trace_sql_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_event *counter, struct trace_str series);

/* The counter of the CPU time of the track's thread. */
int64_t trace_sql_thread_time_track(
    struct trace_sql_tracks *tracks, const struct trace_track *source);

/* For a CPU of the same input as near. */
int64_t trace_sql_cpu_counter_track(
    struct trace_sql_tracks *tracks, const struct trace_track *near, int64_t cpu, const char *name);

/* Numbers the thread or process of the slice's track, for a query that needs no track. */
void trace_sql_note_owner(struct trace_sql_tracks *tracks, const struct trace_event *slice);

#endif
