/* The threads and processes of a recording, as they are at the record being replayed. */
#ifndef TRACE_IMPORT_PERF_TASKS_H
#define TRACE_IMPORT_PERF_TASKS_H

#include "base/map.h"
#include "import/perf/sample.h"
#include "symbols/symbols.h"

enum { TRACE_PERF_LINGERING = 1024 }; /* exited threads that are kept: the kernel samples them on */

struct trace_perf_process {
	int32_t pid;
	size_t threads;
	bool is_in_exec; /* its new program has not been seen to run */
};

struct trace_perf_thread {
	int32_t tid;
	struct trace_perf_process *process;
	char comm[TRACE_PERF_COMM_BYTES + 1];
	int64_t running_since; /* by its switch records; 0 if it does not run, or is not known to */
	int64_t unsampled_ns;  /* of its runs, what no sample has stood for yet */
	int64_t forked_ts; /* if a named thread had its tid before, until it is announced; else 0 */
	bool has_exited;
	bool is_announced; /* a meta event has given its present name */
};

/* Zeros and the symbols, which it borrows, are ready for use. */
struct trace_perf_tasks {
	struct trace_symbols *symbols;
	struct trace_map threads, processes;
	int32_t exited[TRACE_PERF_LINGERING];
	uint64_t exits;
};

void trace_perf_tasks_free(struct trace_perf_tasks *tasks);

/* Makes the thread if it is new. It lasts until the next fork or exit. */
struct trace_perf_thread *trace_perf_thread(struct trace_perf_tasks *, int32_t pid, int32_t tid);

/* NULL if no record has shown it. */
struct trace_perf_thread *trace_perf_known_thread(const struct trace_perf_tasks *, int32_t tid);

void trace_perf_rename(struct trace_perf_thread *thread, struct trace_str comm);
void trace_perf_map(struct trace_perf_tasks *, int32_t pid, const struct trace_mapping *mapping);
void trace_perf_exec(struct trace_perf_tasks *tasks, struct trace_perf_process *process);
void trace_perf_exit(struct trace_perf_tasks *tasks, int32_t pid, int32_t tid);

/* Says that the process runs in user mode, so any exec is over. */
void trace_perf_end_exec(struct trace_perf_tasks *tasks, struct trace_perf_process *process);

struct trace_perf_fork {
	int32_t pid, parent_pid, tid, parent_tid;
};

/* A fork that perf made up, for a task that was there before it, passes on no mappings. */
void trace_perf_fork(struct trace_perf_tasks *tasks, struct trace_perf_fork fork, bool is_made_up);

/* The mappings that a thread of the process has while it is at an address of its program. */
const struct trace_space *trace_perf_space_of(
    const struct trace_perf_tasks *, const struct trace_perf_process *, uint64_t address);

#endif
