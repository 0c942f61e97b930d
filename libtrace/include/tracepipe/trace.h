/*
 * The macros that a C11 or C++17 program traces itself with; see tracepipe(3).
 * Link with -ltracepipe. Names in lower case, and TRACEPIPE_*_, are private.
 */
#ifndef TRACEPIPE_TRACE_H
#define TRACEPIPE_TRACE_H

#include <stdbool.h>
#include <stdint.h>

/* A name is a constant; .cat, .level and .important may follow it in any order. */
#define TRACE_SCOPE(...) TRACEPIPE_SCOPE_(__COUNTER__, __VA_ARGS__)
#define TRACE_BEGIN(...) ((void)TRACEPIPE_OPEN_(__VA_ARGS__))
#define TRACE_END(...) \
	TRACEPIPE_IF_(end, tracepipe_end(TRACEPIPE_END_OPTIONS_(__VA_ARGS__).important))
#define TRACE_MARK(...) TRACEPIPE_AT_(mark, (TRACEPIPE_HERE_), __VA_ARGS__)

/* These two describe the innermost open scope. */
#define TRACE_DETAIL(...) TRACEPIPE_IF_(detail, tracepipe_detail(__VA_ARGS__))
#define TRACE_ARG(key, value) TRACEPIPE_AT_(arg, (TRACEPIPE_HERE_, TRACEPIPE_VALUE_(value)), key)

/* Each takes a name, a number and then any options. */
#define TRACE_COUNTER(...) TRACEPIPE_WITH_(counter, TRACEPIPE_VALUE_, __VA_ARGS__, .padding = 0)
#define TRACE_ASYNC_BEGIN(...) \
	TRACEPIPE_WITH_(async_begin, TRACEPIPE_ID_, __VA_ARGS__, .padding = 0)
#define TRACE_ASYNC_END(...) TRACEPIPE_WITH_(async_end, TRACEPIPE_ID_, __VA_ARGS__, .padding = 0)
#define TRACE_FLOW_OUT(...) TRACEPIPE_WITH_(flow_out, TRACEPIPE_ID_, __VA_ARGS__, .padding = 0)
#define TRACE_FLOW_IN(...) TRACEPIPE_WITH_(flow_in, TRACEPIPE_ID_, __VA_ARGS__, .padding = 0)

#define TRACE_THREAD_NAME(name) TRACEPIPE_IF_(thread_name, tracepipe_thread_name(name))

/* What is constant about one use of a macro. */
struct tracepipe_site {
	const char *name;
	const char *cat;
	const char *file;
	int line;
	int level;
	int important;
	int padding; /* an option that does nothing, so that no list of them is empty */
};

enum tracepipe_type {
	TRACEPIPE_INT,
	TRACEPIPE_UINT,
	TRACEPIPE_DOUBLE,
	TRACEPIPE_BOOL,
	TRACEPIPE_STRING,
};

struct tracepipe_value {
	enum tracepipe_type type;
	union {
		int64_t as_int;
		uint64_t as_uint;
		double as_double;
		bool as_bool;
		const char *as_string;
	};
};

#define TRACEPIPE_INLINE_ \
	static inline __attribute__((always_inline, no_instrument_function, unused))

#define TRACEPIPE_DEFINE_VALUE_(kind, tag, ctype) \
	TRACEPIPE_INLINE_ struct tracepipe_value tracepipe_##kind(ctype content) \
	{ \
		struct tracepipe_value made = { tag, { 0 } }; \
		made.as_##kind = content; \
		return made; \
	}
TRACEPIPE_DEFINE_VALUE_(int, TRACEPIPE_INT, int64_t)
TRACEPIPE_DEFINE_VALUE_(uint, TRACEPIPE_UINT, uint64_t)
TRACEPIPE_DEFINE_VALUE_(double, TRACEPIPE_DOUBLE, double)
TRACEPIPE_DEFINE_VALUE_(bool, TRACEPIPE_BOOL, bool)
TRACEPIPE_DEFINE_VALUE_(string, TRACEPIPE_STRING, const char *)

/* What C and C++ must spell differently: sites, values and ids. */
#ifdef __cplusplus
#include "trace_cxx.h"
#else
#define TRACEPIPE_SITE_(...) \
	static const struct tracepipe_site tracepipe_site_ = { \
		.file = __FILE__, .line = __LINE__, .name = __VA_ARGS__ \
	}
#define TRACEPIPE_END_OPTIONS_(...) ((struct tracepipe_site){ .name = "", __VA_ARGS__ })
/* clang-format off */
#define TRACEPIPE_VALUE_(value) \
	_Generic((value), \
	    char *: tracepipe_string, const char *: tracepipe_string, \
	    float: tracepipe_double, double: tracepipe_double, long double: tracepipe_double, \
	    unsigned long: tracepipe_uint, unsigned long long: tracepipe_uint, \
	    bool: tracepipe_bool, default: tracepipe_int)(value)
/* clang-format on */
#define TRACEPIPE_ID_(id) ((uintptr_t)(id))
#endif

/* Where events go: nowhere, to probes, or to the runtime. */
#if defined(TRACEPIPE_USDT) && !defined(TRACEPIPE_DISABLE)
#include "trace_usdt.h"
#else
#define TRACEPIPE_ON_(event) \
	__builtin_expect(__atomic_load_n(&tracepipe_recording, __ATOMIC_RELAXED), 0)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
extern int tracepipe_recording;

/* *id caches the number that the site has in this trace; it starts as 0. */
void tracepipe_begin(const struct tracepipe_site *site, uint32_t *id);
void tracepipe_end(int important);
void tracepipe_hidden_begin(void);
void tracepipe_hidden_end(void);
void tracepipe_mark(const struct tracepipe_site *site, uint32_t *id);
void tracepipe_arg(const struct tracepipe_site *site, uint32_t *id, struct tracepipe_value value);
void tracepipe_counter(
    const struct tracepipe_site *site, uint32_t *id, struct tracepipe_value value);
void tracepipe_async_begin(const struct tracepipe_site *site, uint32_t *id, uint64_t async_id);
void tracepipe_async_end(const struct tracepipe_site *site, uint32_t *id, uint64_t async_id);
void tracepipe_flow_out(const struct tracepipe_site *site, uint32_t *id, uint64_t flow_id);
void tracepipe_flow_in(const struct tracepipe_site *site, uint32_t *id, uint64_t flow_id);
void tracepipe_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tracepipe_thread_name(const char *name);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

#ifdef TRACEPIPE_MAX_LEVEL
#define TRACEPIPE_WANTED_ (tracepipe_site_.level <= (TRACEPIPE_MAX_LEVEL))
#else
#define TRACEPIPE_WANTED_ 1
#endif

#define TRACEPIPE_HERE_ &tracepipe_site_, &tracepipe_id_
#define TRACEPIPE_WITH_(event, convert, name, value, ...) \
	TRACEPIPE_AT_(event, (TRACEPIPE_HERE_, convert(value)), name, __VA_ARGS__)

#ifdef TRACEPIPE_DISABLE

/* The arguments stay in dead code, so that they are checked and count as used. */
#define TRACEPIPE_IF_(event, call) (0 ? (call) : (void)0)
#define TRACEPIPE_AT_(event, arguments, ...) \
	TRACEPIPE_IF_(event, __extension__({ \
		const struct tracepipe_site tracepipe_site_ = { "", "", "", 0, 0, 0, 0 }; \
		uint32_t tracepipe_id_ = 0; \
		tracepipe_##event arguments; \
	}))
#define TRACEPIPE_OPEN_(...) 0
#define TRACEPIPE_SCOPE_(serial, ...) struct tracepipe_no_scope

#else

#define TRACEPIPE_IF_(event, call) (TRACEPIPE_ON_(event) ? (call) : (void)0)
#define TRACEPIPE_AT_(event, arguments, ...) \
	__extension__({ \
		TRACEPIPE_SITE_(__VA_ARGS__); \
		static uint32_t tracepipe_id_; \
		if (TRACEPIPE_WANTED_ && TRACEPIPE_ON_(event)) \
			tracepipe_##event arguments; \
		(void)0; \
	})

/*
 * A scope above TRACEPIPE_MAX_LEVEL is hidden: it has no site and no time, but
 * it takes its TRACE_END and its arguments with it, wherever they are written.
 */
enum { TRACEPIPE_UNRECORDED, TRACEPIPE_SHOWN, TRACEPIPE_HIDDEN };

#define TRACEPIPE_OPEN_(...) \
	__extension__({ \
		TRACEPIPE_SITE_(__VA_ARGS__); \
		static uint32_t tracepipe_id_; \
		!TRACEPIPE_ON_(begin)   ? TRACEPIPE_UNRECORDED \
		    : TRACEPIPE_WANTED_ ? (tracepipe_begin(TRACEPIPE_HERE_), TRACEPIPE_SHOWN) \
					: (tracepipe_hidden_begin(), TRACEPIPE_HIDDEN); \
	})

TRACEPIPE_INLINE_ void
tracepipe_close(const int *scope)
{
	if (*scope == TRACEPIPE_SHOWN)
		tracepipe_end(0);
	else if (*scope == TRACEPIPE_HIDDEN)
		tracepipe_hidden_end();
}

#define TRACEPIPE_PASTE_(left, right) left##right
#define TRACEPIPE_SCOPE_(serial, ...) \
	const int TRACEPIPE_PASTE_(tracepipe_scope_, serial) \
	    __attribute__((cleanup(tracepipe_close), unused)) = TRACEPIPE_OPEN_(__VA_ARGS__)

#endif /* TRACEPIPE_DISABLE */
#endif
