/* The collector, on rings that a program has filled with anything. */
#include "collect/collector.h"
#include "fuzz.h"

enum { THREADS = 2, SITES = 4 };

/* One write to the shared memory. Most are records that pass the first checks. */
struct step {
	uint8_t action, kind, site, type;
	uint32_t number;
};

enum action { POLL, RAW_CELL, MOVE_HEAD, SPOIL_SITE, POSITION, SIDE_RECORD, ACTIONS = 16 };

struct program {
	struct trace_session *session;
	struct trace_str rest;
	uint64_t ns;
};

static void
put(struct trace_session *session, uint32_t slot, bool is_aside, struct ring_cell cell)
{
	struct ring_cell *cells = trace_session_rings(session, ring_place_of(slot, 0));
	struct ring_arena *arena = session->arena;

	if (is_aside)
		cells[RING_LARGE_CELLS + arena->slots[slot].side.head++ % RING_SIDE_CELLS] = cell;
	else
		cells[arena->slots[slot].main.head++ % RING_LARGE_CELLS] = cell;
}

static void
put_site(const struct trace_session *session, uint32_t id, struct ring_site site)
{
	FUZZ_REQUIRE(pwrite(session->fd, &site, sizeof(site), (off_t)ring_site_offset(id)) > 0);
}

static void
put_record(struct program *program, uint32_t slot, bool is_aside, const struct step *step)
{
	enum ring_kind kind = step->kind % RING_KINDS;
	uint64_t type = (uint64_t)(step->type % 8) << RING_LENGTH_BITS;
	uint64_t number = kind >= RING_HELLO ? type | step->number % 128 : step->type / 128;
	struct ring_cell cell = { program->ns += step->number >> 24,
		ring_what(kind, step->site % SITES, number) };

	put(program->session, slot, is_aside, cell);
	for (uint64_t left = ring_record_cells(cell.what) - 1; left > 0; left--) {
		fuzz_take(&program->rest, &cell, sizeof(cell));
		put(program->session, slot, is_aside, cell);
	}
}

static void
take_step(struct program *program, struct trace_collector *collector)
{
	struct ring_arena *arena = program->session->arena;
	struct ring_site site;
	struct ring_cell cell;
	struct step step;

	fuzz_take(&program->rest, &step, sizeof(step));

	uint32_t slot = step.action / ACTIONS % THREADS;
	bool is_aside = step.kind % 2 != 0;

	switch (step.action % ACTIONS) {
	case POLL:
		FUZZ_REQUIRE(trace_collector_poll(collector) == 0);
		break;
	case RAW_CELL:
		fuzz_take(&program->rest, &cell, sizeof(cell));
		put(program->session, slot, is_aside, cell);
		break;
	case MOVE_HEAD:
		*(is_aside ? &arena->slots[slot].side.head : &arena->slots[slot].main.head) +=
		    (uint64_t)(int32_t)step.number;
		break;
	case SPOIL_SITE:
		fuzz_take(&program->rest, &site, sizeof(site));
		put_site(program->session, step.site % SITES, site);
		break;
	case POSITION:
		cell =
		    (struct ring_cell){ arena->slots[slot].main.head + (uint64_t)(int8_t)step.type,
			    RING_POSITION };
		put(program->session, slot, true, cell);
		break;
	default:
		put_record(program, slot, step.action % ACTIONS == SIDE_RECORD, &step);
	}
}

/* The owners and the texts are not the input's, so it names no other process and no file. */
static void
join(const struct trace_session *session)
{
	static const char text[] = "a\xff\0cat\0file";
	struct ring_arena *arena = session->arena;

	FUZZ_REQUIRE(pwrite(session->fd, text, sizeof(text), (off_t)ring_text_offset(0)) > 0);
	for (uint32_t site = 1; site < SITES; site++)
		put_site(session, site,
		    (struct ring_site){ 0, site - 1, sizeof(text) + 1 - site, site, site % 2 });
	for (uint32_t slot = 0; slot < THREADS; slot++)
		arena->owners[slot] = RING_OWNER_FOREIGN | (uint64_t)(slot + 1) << 32 | (slot + 1);
	arena->slots_used = THREADS;
}

void
fuzz_collect_rings(struct trace_str input, struct trace_stage *sink)
{
	struct trace_session *session = trace_session_new(false, false, sink->diag);
	struct trace_collector_opts opts = { sink, &(uint64_t){ 1 },
		.min_dur_ns = (int64_t)(input.len % 2) * 300 };

	FUZZ_REQUIRE(session != NULL);

	struct trace_collector *collector = trace_collector_new(session, &opts, sink->diag);
	struct program program = { session, input, ring_monotonic_ns() };

	join(session);
	while (program.rest.len > 0)
		take_step(&program, collector);
	FUZZ_REQUIRE(trace_collector_finish(collector) == 0);
	trace_collector_free(collector);
	trace_session_free(session);
}
