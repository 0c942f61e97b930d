/* The small parsers: sources of symbols, and the values of options. */
#include <unistd.h>

#include "analysis/naming/naming.h"
#include "analysis/select/select.h"
#include "analysis/stat/budget.h"
#include "base/text.h"
#include "fuzz.h"
#include "sql/dialect.h"
#include "symbols/elf_file.h"
#include "symbols/lists.h"

static void
look_up_and_free(struct trace_symbol_table *table)
{
	struct trace_buf name = { 0 };

	for (uint64_t address = 0x1000; address != 0; address <<= 4) {
		const struct trace_symbol *symbol = trace_symbol_table_find(table, address + 16);

		if (symbol != NULL) {
			FUZZ_REQUIRE(symbol->start <= address + 16);
			trace_symbol_table_put_name(table, symbol, &name);
		}
	}
	trace_buf_free(&name);
	trace_symbol_table_free(table);
}

void
fuzz_symbols(struct trace_str input)
{
	struct trace_symbol_table kernel = { 0 }, jit = { .last_wins = true }, elf = { 0 };
	struct trace_file_id id = { 0 };
	int fd = fuzz_file_of(input);
	char *path = trace_asprintf("/%d", fd);

	trace_kallsyms_parse(&kernel, input);
	trace_jit_map_parse(&jit, input);
	trace_elf_load(&elf, &(struct trace_mapped_file){ .path = path, .root = "/proc/self/fd" });
	trace_file_id_read_notes(&id, input);
	FUZZ_REQUIRE(id.build_id_len <= TRACE_BUILD_ID_BYTES);
	look_up_and_free(&kernel);
	look_up_and_free(&jit);
	look_up_and_free(&elf);
	free(path);
	close(fd);
}

static void
parse_numbers(struct trace_str text)
{
	char digits[TRACE_NUMBER_MAX_BYTES];
	int64_t value, again;

	trace_parse_size(text, &value);
	trace_parse_time_bound(text, &(struct trace_time_bound){ 0 });
	if (trace_is_json_number(text))
		FUZZ_REQUIRE(fuzz_is_json(text, false));
	if (!trace_parse_decimal(text, 3, &value))
		return;
	text = trace_str_between(digits, trace_write_microseconds(digits, value));
	FUZZ_REQUIRE(trace_parse_decimal(text, 3, &again) && again == value);
}

/* The first line is taken for each kind of value, and the rest for a name. */
void
fuzz_options(struct trace_str input)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_sql_script script = { 0 };
	struct trace_str line = input;

	trace_str_split(&input, '\n', &line);

	char *text = strndup(line.bytes, line.len);
	struct trace_naming *naming =
	    trace_naming_new(&(struct trace_naming_opts){ .simplifies = true }, &diag);

	parse_numbers(line);
	trace_budget_parse(&(struct trace_budget){ 0 }, text, &diag);
	trace_sql_translate(text, &script, &diag);
	trace_glob_match(text, input);
	trace_naming_text(naming, input);
	trace_naming_free(naming);
	trace_naming_free(trace_naming_new(&(struct trace_naming_opts){ .name_by = text }, &diag));
	trace_sql_script_free(&script);
	free(text);
}
