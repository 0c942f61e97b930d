#include "common/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

enum { HELP_COLUMN = 26, FIRST_LONG_ONLY = 256, MESSAGE_ROOM = 512 };

/* An option with its target found. */
struct bound_option {
	const struct cli_option *option;
	void *target;
};

struct bound_options {
	struct bound_option *items;
	size_t count, capacity;
};

static const struct cli_tool *current_tool;

/* Given room early, since counts are told after the commit, when nothing may fail any more. */
static struct trace_buf said;

static __attribute__((format(printf, 1, 0))) void
say(const char *format, va_list values)
{
	char message[4096];

	(void)vsnprintf(message, sizeof(message), format, values);
	trace_buf_printf(&said,
	    "%s: ", current_tool != NULL ? current_tool->name : program_invocation_short_name);
	trace_buf_put_message(&said, message);
	trace_buf_putc(&said, '\n');
	trace_write_all(STDERR_FILENO, said.bytes, said.len);
	said.len = 0;
}

void
cli_say(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	say(format, values);
	va_end(values);
}

void
cli_usage(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	say(format, values);
	va_end(values);
	(void)fprintf(stderr, "Try '%s --help'.\n", current_tool->name);
	_exit(current_tool->usage_status != 0 ? current_tool->usage_status : 2);
}

void
cli_set_flag(const struct cli_option *option, const char *text, void *target)
{
	(void)option;
	(void)text;
	*(bool *)target = true;
}

void
cli_set_text(const struct cli_option *option, const char *text, void *target)
{
	(void)option;
	*(const char **)target = text;
}

void
cli_set_choice(const struct cli_option *option, const char *text, void *target)
{
	const char **choice = target;

	(void)text;
	if (*choice != NULL && strcmp(*choice, option->name) != 0)
		cli_usage("--%s and --%s cannot be used together", *choice, option->name);
	*choice = option->name;
}

void
cli_set_count(const struct cli_option *option, const char *text, void *target)
{
	if (!trace_parse_integer(trace_str_of(text), target) || *(int64_t *)target < 0)
		cli_usage("--%s: \"%s\" is not a whole number, such as 20", option->name, text);
}

void
cli_set_duration(const struct cli_option *option, const char *text, void *target)
{
	if (!trace_parse_duration(trace_str_of(text), target) || *(int64_t *)target < 0) {
		cli_usage(
		    "--%s: \"%s\" is not a time; give one with a unit (ns, us, ms, s, m, h), such as 250ms",
		    option->name, text);
	}
}

void
cli_set_size(const struct cli_option *option, const char *text, void *target)
{
	if (!trace_parse_size(trace_str_of(text), target) || *(int64_t *)target <= 0) {
		cli_usage(
		    "--%s: \"%s\" is not a size; give one with a unit (K, M, G), such as 512M",
		    option->name, text);
	}
}

static void
bind_table(struct bound_options *all, const struct cli_option *option, char *base)
{
	for (; option->name != NULL || option->group != NULL; option++) {
		if (option->group != NULL)
			bind_table(all, option->group, base + option->offset);
		else
			*TRACE_PUSH(*all) = (struct bound_option){ option, base + option->offset };
	}
}

static int
argument_kind(const struct cli_option *option)
{
	return option->value == NULL  ? no_argument
	    : option->value[0] == '[' ? optional_argument
				      : required_argument;
}

static void
put_option_help(struct trace_buf *text, const struct cli_option *option)
{
	size_t start = text->len;
	struct trace_str rest = trace_str_of(option->help), line;

	if (option->letter != 0)
		trace_buf_printf(text, "  -%c, --%s", option->letter, option->name);
	else
		trace_buf_printf(text, "      --%s", option->name);
	if (option->value != NULL)
		trace_buf_printf(text, "%s%s",
		    argument_kind(option) == required_argument ? " " : "", option->value);
	if (text->len - start + 2 > HELP_COLUMN) {
		trace_buf_putc(text, '\n');
		start = text->len;
	}
	for (; trace_str_line(&rest, &line); start = text->len) {
		trace_buf_printf(text, "%*s%.*s\n", (int)(HELP_COLUMN - (text->len - start)), "",
		    (int)line.len, line.bytes);
	}
}

static _Noreturn void
print_and_exit(const struct trace_buf *text)
{
	if (trace_write_all(STDOUT_FILENO, text->bytes, text->len) == 0)
		_exit(0);
	cli_say("standard output: cannot write: %s", strerror(errno));
	_exit(2);
}

static void
show_help(const struct cli_option *unused, const char *value, void *target)
{
	const struct bound_options *all = target;
	struct trace_str rest = trace_str_of(current_tool->examples), line;
	struct trace_buf text = { 0 };

	(void)unused;
	(void)value;
	trace_buf_printf(
	    &text, "Usage: %s [OPTION...] %s\n", current_tool->name, current_tool->operands);
	trace_buf_put_str(&text, trace_str_trim(trace_str_of(current_tool->summary)));
	trace_buf_puts(&text, "\n\nOptions:\n");
	for (size_t i = 0; i < all->count; i++)
		put_option_help(&text, all->items[i].option);
	trace_buf_puts(&text, "\nExamples:\n");
	while (trace_str_line(&rest, &line)) {
		line = trace_str_trim(line);
		trace_buf_printf(&text, "  %.*s\n", (int)line.len, line.bytes);
	}
	trace_buf_printf(&text, "\nThe manual has more: man %s\n", current_tool->name);
	print_and_exit(&text);
}

static void
show_version(const struct cli_option *unused, const char *value, void *target)
{
	struct trace_buf text = { 0 };

	(void)unused;
	(void)value;
	(void)target;
	trace_buf_printf(&text, "%s (tracepipe) %s\n", current_tool->name, TRACEPIPE_VERSION);
	print_and_exit(&text);
}

static _Noreturn void
refuse_option(const struct bound_options *all, const char *word)
{
	struct trace_str rest = trace_str_of(word + strspn(word, "-")), name = rest;
	const char *nearest = NULL;
	size_t least = 3;

	trace_str_split(&rest, '=', &name);
	for (size_t i = 0; i < all->count; i++) {
		struct trace_str known = trace_str_of(all->items[i].option->name);
		size_t distance = trace_str_starts_with(known, name)
		    ? known.len > name.len
		    : trace_edit_distance(name, known);

		if (distance == 0 && word[1] == '-')
			cli_usage("--%s takes no value", known.bytes);
		if (distance < TRACE_MIN(least, name.len)) {
			least = distance;
			nearest = known.bytes;
		}
	}
	if (nearest != NULL)
		cli_usage("unknown option %s; did you mean --%s?", word, nearest);
	cli_usage("unknown option %s", word);
}

/* Gives getopt's table, and adds the letters. */
static struct option *
describe(const struct bound_options *all, struct trace_buf *letters)
{
	struct option *longs = trace_alloc_zeroed(all->count + 1, sizeof(*longs));

	trace_buf_puts(letters, current_tool->stops_at_operand ? "+:" : ":");
	for (size_t i = 0; i < all->count; i++) {
		const struct cli_option *option = all->items[i].option;

		longs[i] = (struct option){ option->name, argument_kind(option), NULL,
			option->letter != 0 ? option->letter : FIRST_LONG_ONLY + (int)i };
		if (option->letter != 0)
			trace_buf_printf(
			    letters, "%c%.*s", option->letter, argument_kind(option), "::");
	}
	trace_buf_putc(letters, '\0');
	return longs;
}

int
cli_parse(const struct cli_tool *tool, const struct cli_table *tables, size_t table_count, int argc,
    char *argv[])
{
	static const struct cli_option own[] = {
		{ .name = "help", .letter = 'h', .set = show_help, .help = "show this help" },
		{ .name = "version", .set = show_version, .help = "show the version" },
		{ 0 },
	};
	struct bound_options all = { 0 };
	struct trace_buf letters = { 0 };

	current_tool = tool;
	trace_buf_room(&said, MESSAGE_ROOM);
	for (size_t i = 0; i < table_count; i++)
		bind_table(&all, tables[i].options, tables[i].base);
	bind_table(&all, own, (char *)&all);

	struct option *longs = describe(&all, &letters);

	for (int key; (key = getopt_long(argc, argv, letters.bytes, longs, NULL)) != -1;) {
		bool is_letter =
		    optopt > 0 && optopt < FIRST_LONG_ONLY && strchr(letters.bytes, optopt) == NULL;
		size_t i = 0;

		if (key == ':')
			cli_usage("%s needs a value", argv[optind - 1]);
		if (key == '?')
			refuse_option(
			    &all, is_letter ? (char[]){ '-', (char)optopt, 0 } : argv[optind - 1]);
		while (longs[i].val != key)
			i++;
		all.items[i].option->set(all.items[i].option, optarg, all.items[i].target);
	}
	free(longs);
	free(all.items);
	trace_buf_free(&letters);
	return optind;
}
