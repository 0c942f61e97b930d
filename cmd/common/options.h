/* Options as tables, from which parsing, --help and the completions all follow. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct cli_option;

/* Stores an option's value, whose text may be NULL; a bad one ends the tool with cli_usage(). */
typedef void cli_setter(const struct cli_option *option, const char *text, void *target);

/* A table ends in a row of zeros. */
struct cli_option {
	const char *name;
	char letter;
	const char *value; /* what --help calls it: NULL for none, "[=HZ]" for an optional one */
	cli_setter *set;
	size_t offset; /* of the target in the table's struct */
	const char *help;
	const struct cli_option *group; /* instead of a name: a table for the struct at offset */
};

#define CLI_OPTION(name, letter, value, setter, type, member, help) \
	{ \
		name, letter, value, setter, offsetof(type, member), help, NULL \
	}
#define CLI_GROUP(table, type, member) \
	{ \
		.offset = offsetof(type, member), .group = (table) \
	}

cli_setter cli_set_flag;     /* bool */
cli_setter cli_set_text;     /* const char * */
cli_setter cli_set_choice;   /* const char *: the option's own name; one of them at most */
cli_setter cli_set_count;    /* int64_t, 0 or more */
cli_setter cli_set_duration; /* int64_t nanoseconds, 0 or more */
cli_setter cli_set_size;     /* int64_t bytes, more than 0 */

/* Prints "tool: message" and where to find help, and exits with status 2. */
_Noreturn TRACE_PRINTF(1) void cli_usage(const char *format, ...);

/* Prints "tool: message", with control characters escaped. */
TRACE_PRINTF(1) void cli_say(const char *format, ...);

struct cli_tool {
	const char *name;
	const char *operands; /* "[FILE...]" */
	const char *summary;  /* a sentence or two, with newlines */
	const struct cli_option *options;
	const char *examples;  /* lines */
	bool stops_at_operand; /* what follows the first operand is a command, not options */
	int usage_status;      /* if not 2 */
};

/* A table with the struct that its offsets count from. */
struct cli_table {
	const struct cli_option *options;
	void *base;
};

/* Sets the options, serves --help and --version, and gives the index of the first operand. */
int cli_parse(const struct cli_tool *tool, const struct cli_table *tables, size_t table_count,
    int argc, char *argv[]);

#endif
