/*
 * What the macros and -finstrument-functions call. Every exported symbol is in this
 * file, so the dynamic linker takes them all from one copy of the runtime.
 */
#undef TRACEPIPE_DISABLE
#undef TRACEPIPE_USDT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracepipe/trace.h>

#include "runtime/runtime.h"

#pragma GCC visibility push(default)
void tracepipe_start(void);
void __cyg_profile_func_enter(void *function, void *caller); /* NOLINT: the compiler's name */
void __cyg_profile_func_exit(void *function, void *caller);  /* NOLINT */
#pragma GCC visibility pop

int tracepipe_recording;

static bool
is_recording(void)
{
	return __atomic_load_n(&tracepipe_recording, __ATOMIC_RELAXED);
}

__attribute__((noinline)) void
tracepipe_start(void)
{
	static bool started;

	if (started)
		return;
	started = true;

	/* A session that has ended still means that the output is not ours to overwrite. */
	const char *output = secure_getenv(RING_OUTPUT_VARIABLE);
	bool launch = output != NULL && output[0] != '\0' && getenv(RING_SESSION_VARIABLE) == NULL;
	if (launch ? trace_rt_launch(output) : trace_rt_attach())
		__atomic_store_n(&tracepipe_recording, 1, __ATOMIC_RELEASE);
}

/* A library may start before the program whose copy it calls, so this starts that copy. */
__attribute__((constructor(101))) static void
start(void)
{
	tracepipe_start();
}

__attribute__((noinline)) static void
write_record(uint64_t what, const void *payload)
{
	if (trace_rt_process == NULL || !trace_rt_write(what, payload))
		__atomic_store_n(&tracepipe_recording, 0, __ATOMIC_RELAXED);
}

/*
 * The usual case of trace_rt_write: a timed record of one cell, or two with a number for a payload,
 * with room known and no handler in the way. False, with nothing done, in any other case.
 */
__attribute__((always_inline)) static inline bool
try_write(uint64_t what, const uint64_t *number, int scopes_opened)
{
	struct trace_rt_thread *thread = trace_rt_self;
	struct ring_ends *ends = thread == NULL ? NULL : thread->main.ends;

	if (__builtin_expect(
		ends == NULL || atomic_load_explicit(&ends->busy, memory_order_relaxed) != 0, 0))
		return false;
	trace_rt_enter(ends, __builtin_dwarf_cfa());

	struct trace_rt_ring *ring = &thread->main;
	uint64_t head = ring->head, last = head + (number != NULL);

	if (__builtin_expect(last >= ring->limit || !ring->use_counter, 0)) {
		trace_rt_leave(ends);
		return false;
	}

	struct ring_cell *cell = &ring->cells[head & ring->mask];

	if (number != NULL)
		memcpy(&ring->cells[last & ring->mask], number, sizeof(*number));
	cell->what = what;
	cell->ticks = ring_counter();
	ring->open_scopes += scopes_opened;
	trace_rt_publish(ring, ends, last + 1);
	trace_rt_leave(ends);
	return true;
}

__attribute__((always_inline)) static inline void
write_cell(uint64_t what, int scopes_opened)
{
	if (!try_write(what, NULL, scopes_opened))
		write_record(what, NULL);
}

static void
write_number(enum ring_kind kind, uint32_t site, enum tracepipe_type type, uint64_t number)
{
	uint64_t what = ring_what(kind, site, sizeof(number) | (uint64_t)type << RING_LENGTH_BITS);

	if (!try_write(what, &number, 0))
		write_record(what, &number);
}

static uint32_t
/* NOLINTNEXTLINE(readability-non-const-parameter): it misses the atomic store */
site_id(const struct tracepipe_site *site, uint32_t *id)
{
	uint32_t known = __atomic_load_n(id, __ATOMIC_ACQUIRE);

	if (known == 0) {
		known = trace_rt_site(
		    site->name, site->cat, site->file, (uint32_t)site->line, site->important != 0);
		__atomic_store_n(id, known, __ATOMIC_RELEASE);
	}
	return known;
}

/* Apart, so that tracepipe_begin needs no stack frame. */
__attribute__((noinline)) static void
begin_new_site(const struct tracepipe_site *site, uint32_t *id)
{
	write_record(ring_what(RING_BEGIN, site_id(site, id), 0), NULL);
}

void
tracepipe_begin(const struct tracepipe_site *site, uint32_t *id)
{
	uint32_t known = __atomic_load_n(id, __ATOMIC_ACQUIRE);

	if (__builtin_expect(known != 0, 1))
		write_cell(ring_what(RING_BEGIN, known, 0), 1);
	else
		begin_new_site(site, id);
}

void
tracepipe_end(int important)
{
	write_cell(ring_what(RING_END, 0, important != 0), -1);
}

void
tracepipe_hidden_begin(void)
{
	write_record(RING_HIDDEN_BEGIN, NULL);
}

void
tracepipe_hidden_end(void)
{
	write_record(RING_HIDDEN_END, NULL);
}

void
tracepipe_mark(const struct tracepipe_site *site, uint32_t *id)
{
	write_cell(ring_what(RING_MARK, site_id(site, id), 0), 0);
}

static void
write_value(enum ring_kind kind, uint32_t site, struct tracepipe_value value)
{
	const void *payload = &value.as_uint;
	size_t size = sizeof(value.as_uint);

	if (value.type == TRACEPIPE_STRING) {
		payload = value.as_string == NULL ? "(null)" : value.as_string;
		size = trace_rt_text_size(payload);
	}
	write_record(
	    ring_what(kind, site, size | (uint64_t)value.type << RING_LENGTH_BITS), payload);
}

void
tracepipe_arg(const struct tracepipe_site *site, uint32_t *id, struct tracepipe_value value)
{
	write_value(RING_ARG, site_id(site, id), value);
}

void
tracepipe_counter(const struct tracepipe_site *site, uint32_t *id, struct tracepipe_value value)
{
	if (value.type != TRACEPIPE_STRING)
		write_number(RING_COUNTER, site_id(site, id), value.type, value.as_uint);
}

void
tracepipe_async_begin(const struct tracepipe_site *site, uint32_t *id, uint64_t async_id)
{
	write_number(RING_ASYNC_BEGIN, site_id(site, id), TRACEPIPE_UINT, async_id);
}

void
tracepipe_async_end(const struct tracepipe_site *site, uint32_t *id, uint64_t async_id)
{
	write_number(RING_ASYNC_END, site_id(site, id), TRACEPIPE_UINT, async_id);
}

void
tracepipe_flow_out(const struct tracepipe_site *site, uint32_t *id, uint64_t flow_id)
{
	write_number(RING_FLOW_OUT, site_id(site, id), TRACEPIPE_UINT, flow_id);
}

void
tracepipe_flow_in(const struct tracepipe_site *site, uint32_t *id, uint64_t flow_id)
{
	write_number(RING_FLOW_IN, site_id(site, id), TRACEPIPE_UINT, flow_id);
}

void
tracepipe_thread_name(const char *name)
{
	write_value(RING_THREAD_NAME, 0, tracepipe_string(name));
}

void
tracepipe_detail(const char *format, ...)
{
	static const struct tracepipe_site key = { .name = "detail" };
	static uint32_t key_id;
	char buffer[RING_MAX_TEXT + 2]; /* enough to see that it is too long */
	const char *text = buffer;
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	if (strcmp(format, "%s") == 0)
		text = va_arg(arguments, const char *);
	else if (vsnprintf(buffer, sizeof(buffer), format, arguments) < 0)
		text = format;
	va_end(arguments);
	errno = saved_errno;
	tracepipe_arg(&key, &key_id, tracepipe_string(text));
}

__attribute__((noinline)) static void
write_library_call(void *function, enum ring_kind kind)
{
	write_cell(trace_rt_locate(function) | kind, kind == RING_CALL ? 1 : -1);
}

__attribute__((always_inline)) static inline void
write_call(void *function, enum ring_kind kind)
{
	const struct trace_rt_program *program = &trace_rt_program;

	if (!is_recording())
		return;

	uintptr_t size = program->size; /* stored last */
	if ((uintptr_t)function - program->start < size)
		write_cell(ring_what(kind, program->site, (uintptr_t)function - program->bias),
		    kind == RING_CALL ? 1 : -1);
	else
		write_library_call(function, kind);
}

void
__cyg_profile_func_enter(void *function, __attribute__((unused)) void *caller) /* NOLINT */
{
	write_call(function, RING_CALL);
}

void
__cyg_profile_func_exit(void *function, __attribute__((unused)) void *caller) /* NOLINT */
{
	write_call(function, RING_RETURN);
}
