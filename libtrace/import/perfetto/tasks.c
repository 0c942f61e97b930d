#include "import/perfetto/tasks.h"

#include "base/radix.h"
#include "model/sched.h"

static uint64_t
pair_key(int32_t first, int32_t second)
{
	return trace_hash_mix((uint32_t)first, (uint32_t)second);
}

/* Of a fact that a trace repeats, as every marker does, only the earliest and latest are kept. */
void
trace_perfetto_note_task(struct task_table *table, struct task_fact fact)
{
	bool is_birth = fact.kind == TASK_FORKED || fact.kind == TASK_CLONED;

	if (table->is_resolved || fact.tid <= 0 || (!is_birth && fact.other <= 0))
		return;
	if (is_birth) {
		*TRACE_PUSH(table->facts) = fact;
		return;
	}

	struct trace_map_slot *slot =
	    trace_map_put(&table->repeated_facts, pair_key(fact.tid, fact.other) + fact.kind);

	if (slot->number == 0) {
		slot->number = table->facts.count + 1;
		*TRACE_PUSH(table->facts) = fact;
		*TRACE_PUSH(table->facts) = fact;
	}

	struct task_fact *earliest = &table->facts.items[slot->number - 1], *latest = earliest + 1;

	earliest->time = TRACE_MIN(earliest->time, fact.time);
	latest->time = TRACE_MAX(latest->time, fact.time);
}

void
trace_perfetto_note_namespace(struct task_table *table, int32_t pid, int32_t inner_tid, int32_t tid)
{
	trace_map_put(&table->namespaced_tids, pair_key(pid, inner_tid))->number = (uint32_t)tid;
}

int64_t
trace_perfetto_outer_tid(const struct task_table *table, int32_t pid, int64_t tid)
{
	const struct trace_map_slot *slot =
	    trace_map_find(&table->namespaced_tids, pair_key(pid, (int32_t)tid));

	return slot != NULL ? (int32_t)slot->number : tid;
}

static struct task *
new_task(struct task_table *table, int32_t tid, int64_t since)
{
	if (table->arena == NULL)
		table->arena = trace_arena_new(4096);

	struct task *task = trace_arena_alloc(table->arena, sizeof(*task));

	*task = (struct task){ .tid = tid, .since = since, .name_time = TRACE_NONE };
	return task;
}

static struct task *
first_of(struct task_table *table, int32_t tid)
{
	struct trace_map_slot *slot = trace_map_put(&table->by_tid, trace_key_of_id(tid));

	if (TRACE_UNLIKELY(slot->pointer == NULL))
		*TRACE_PUSH(table->firsts) = slot->pointer = new_task(table, tid, TRACE_NONE);
	return slot->pointer;
}

struct task *
trace_perfetto_task_at(struct task_table *table, int32_t tid, int64_t time)
{
	struct task *first = first_of(table, tid);
	size_t low = 0, high = first->renewals.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (first->renewals.items[middle]->since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? first->renewals.items[low - 1] : first;
}

static struct task *
renew(struct task_table *table, struct task_fact fact)
{
	struct task *first = first_of(table, fact.tid);

	return *TRACE_PUSH(first->renewals) = new_task(table, fact.tid, fact.time);
}

/* The one thread of a process that holds its pid for all the others. */
static struct task *
leader_of(struct task *task)
{
	return task->group != NULL ? task->group : task;
}

int32_t
trace_perfetto_pid_of(const struct task *task)
{
	int32_t pid = task->group != NULL ? task->group->pid : task->pid;

	return pid != 0 ? pid : task->tid;
}

static void
replay_birth(struct task_table *table, struct task_fact fact)
{
	struct task *creator = trace_perfetto_task_at(table, fact.other, fact.time);
	struct task *task = renew(table, fact);

	task->was_born = true;
	if (fact.kind == TASK_FORKED) {
		task->pid = fact.tid;
		task->forker = creator;
	} else if (fact.other > 0) {
		task->group = leader_of(creator);
	}
}

static void
replay_membership(struct task_table *table, struct task_fact fact)
{
	struct task *leader = leader_of(trace_perfetto_task_at(table, fact.tid, fact.time));

	if (fact.kind == TASK_CLAIMS)
		fact.other = (int32_t)trace_perfetto_outer_tid(
		    table, leader->pid != 0 ? leader->pid : fact.tid, fact.other);
	if (leader->pid == 0)
		leader->pid = fact.other;
	else if (leader->pid != fact.other && fact.kind != TASK_HINTED)
		renew(table, fact)->pid = fact.other;
}

void
trace_perfetto_resolve_tasks(struct task_table *table)
{
	size_t count = table->facts.count;
	struct trace_ranked *order = trace_realloc(NULL, count + 1, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct trace_ranked){ trace_rank_rising(table->facts.items[i].time),
			.pointer = &table->facts.items[i] };
	trace_radix_sort(order, count);
	/* Hints go last, so that they only fill what all else has left open. */
	for (int is_hint = 0; is_hint <= 1; is_hint++) {
		for (size_t i = 0; i < count; i++) {
			const struct task_fact *fact = order[i].pointer;

			if ((fact->kind == TASK_HINTED) != is_hint)
				continue;
			if (fact->kind == TASK_FORKED || fact->kind == TASK_CLONED)
				replay_birth(table, *fact);
			else
				replay_membership(table, *fact);
		}
	}
	free(order);
	free(table->facts.items);
	memset(&table->facts, 0, sizeof(table->facts));
	trace_map_free(&table->repeated_facts);
	table->is_resolved = true;
}

void
trace_perfetto_free_tasks(struct task_table *table)
{
	for (size_t i = 0; i < table->firsts.count; i++)
		free((void *)table->firsts.items[i]->renewals.items);
	free((void *)table->firsts.items);
	free(table->facts.items);
	trace_map_free(&table->repeated_facts);
	trace_map_free(&table->namespaced_tids);
	trace_map_free(&table->by_tid);
	trace_arena_release(table->arena);
}
