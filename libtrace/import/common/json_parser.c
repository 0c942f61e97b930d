#include "import/common/json_parser.h"

#include <stdio.h>

#include "base/memory.h"

/* yajl never checks an allocation, so it gets ours. */
static void *
allocate(void *context, size_t bytes)
{
	(void)context;
	return trace_alloc(bytes);
}

static void *
reallocate(void *context, void *old, size_t bytes)
{
	(void)context;
	return trace_realloc(old, bytes, 1);
}

static void
release(void *context, void *memory)
{
	(void)context;
	free(memory);
}

yajl_handle
trace_json_parser_new(const yajl_callbacks *callbacks, void *context)
{
	yajl_alloc_funcs memory = { allocate, reallocate, release, NULL };
	yajl_handle parser = yajl_alloc(callbacks, &memory, context);

	yajl_config(parser, yajl_dont_validate_strings, 1);
	yajl_config(parser, yajl_allow_multiple_values, 1);
	return parser;
}

void
trace_json_describe_error(yajl_handle parser, char *out, size_t size)
{
	unsigned char *message = yajl_get_error(parser, 0, NULL, 0);
	const char *colon = strchr((const char *)message, ':');
	const char *cause = colon != NULL ? colon + 2 : (const char *)message;

	(void)snprintf(out, size, "%.*s", (int)strcspn(cause, ".\n"), cause);
	yajl_free_error(parser, message);
}
