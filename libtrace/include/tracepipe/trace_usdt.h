/* Part of tracepipe/trace.h: under TRACEPIPE_USDT each call of the runtime is a probe, inlined. */
#ifndef TRACEPIPE_TRACE_USDT_H
#define TRACEPIPE_TRACE_USDT_H
#ifdef TRACEPIPE_USDT

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#ifndef _SDT_HAS_SEMAPHORES
#define _SDT_HAS_SEMAPHORES 1
#endif
#include <sys/sdt.h>

#ifdef __clang__ /* it finds fault with the macros of sys/sdt.h */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-zero-variadic-macro-arguments"
#pragma clang diagnostic ignored "-Wold-style-cast"
#endif

/* A tracer raises a probe's semaphore while it is attached. */
#define TRACEPIPE_SEMAPHORE_(probe) \
	volatile unsigned short tracepipe_##probe##_semaphore \
	    __attribute__((weak, visibility("hidden"), section(".probes")))
TRACEPIPE_SEMAPHORE_(begin);
TRACEPIPE_SEMAPHORE_(end);
TRACEPIPE_SEMAPHORE_(hidden_begin);
TRACEPIPE_SEMAPHORE_(mark);
TRACEPIPE_SEMAPHORE_(arg);
TRACEPIPE_SEMAPHORE_(counter);
TRACEPIPE_SEMAPHORE_(async_begin);
TRACEPIPE_SEMAPHORE_(async_end);
TRACEPIPE_SEMAPHORE_(flow_out);
TRACEPIPE_SEMAPHORE_(flow_in);
TRACEPIPE_SEMAPHORE_(detail);
TRACEPIPE_SEMAPHORE_(thread_name);

/* Probes whose arguments are constants need no test: they are one nop. */
#define TRACEPIPE_ON_(event) (!TRACEPIPE_TESTED_##event || tracepipe_##event##_semaphore != 0)
enum {
	TRACEPIPE_TESTED_begin = 0,
	TRACEPIPE_TESTED_end = 0,
	TRACEPIPE_TESTED_mark = 0,
	TRACEPIPE_TESTED_arg = 1,
	TRACEPIPE_TESTED_counter = 1,
	TRACEPIPE_TESTED_async_begin = 1,
	TRACEPIPE_TESTED_async_end = 1,
	TRACEPIPE_TESTED_flow_out = 1,
	TRACEPIPE_TESTED_flow_in = 1,
	TRACEPIPE_TESTED_detail = 1,
	TRACEPIPE_TESTED_thread_name = 1,
};

#define TRACEPIPE_DEFINE_SITE_PROBE_(probe) \
	TRACEPIPE_INLINE_ void tracepipe_##probe( \
	    const struct tracepipe_site *site, __attribute__((unused)) uint32_t *id) \
	{ \
		STAP_PROBE5(tracepipe, probe, site->name, site->cat, site->file, site->line, \
		    site->important); \
	}
TRACEPIPE_DEFINE_SITE_PROBE_(begin)
TRACEPIPE_DEFINE_SITE_PROBE_(mark)

#define TRACEPIPE_DEFINE_VALUE_PROBE_(probe) \
	TRACEPIPE_INLINE_ void tracepipe_##probe(const struct tracepipe_site *site, \
	    __attribute__((unused)) uint32_t *id, struct tracepipe_value value) \
	{ \
		STAP_PROBE3(tracepipe, probe, site->name, value.as_int, value.type + 0); \
	}
TRACEPIPE_DEFINE_VALUE_PROBE_(arg)
TRACEPIPE_DEFINE_VALUE_PROBE_(counter)

#define TRACEPIPE_DEFINE_ID_PROBE_(probe) \
	TRACEPIPE_INLINE_ void tracepipe_##probe(const struct tracepipe_site *site, \
	    __attribute__((unused)) uint32_t *id, uint64_t event_id) \
	{ \
		STAP_PROBE2(tracepipe, probe, site->name, event_id); \
	}
TRACEPIPE_DEFINE_ID_PROBE_(async_begin)
TRACEPIPE_DEFINE_ID_PROBE_(async_end)
TRACEPIPE_DEFINE_ID_PROBE_(flow_out)
TRACEPIPE_DEFINE_ID_PROBE_(flow_in)

TRACEPIPE_INLINE_ void
tracepipe_end(int important)
{
	STAP_PROBE1(tracepipe, end, important);
}

TRACEPIPE_INLINE_ void
tracepipe_hidden_begin(void)
{
	STAP_PROBE(tracepipe, hidden_begin);
}

TRACEPIPE_INLINE_ void
tracepipe_hidden_end(void)
{
	tracepipe_end(0);
}

TRACEPIPE_INLINE_ void
tracepipe_thread_name(const char *name)
{
	STAP_PROBE1(tracepipe, thread_name, name);
}

static inline __attribute__((format(printf, 1, 2), no_instrument_function, unused)) void
tracepipe_detail(const char *format, ...)
{
	char buffer[1024];
	const char *text = buffer;
	const int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(buffer, sizeof(buffer), format, arguments);
	va_end(arguments);
	errno = saved_errno;
	__asm__ volatile("" : : "r"(text) : "memory"); /* the tracer reads the buffer */
	STAP_PROBE1(tracepipe, detail, text);
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

#endif
#endif
