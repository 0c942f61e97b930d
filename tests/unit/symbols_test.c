#include "symbols/demangle.h"
#include "symbols/space.h"
#include "symbols/table.h"
#include "unit.h"

static const struct {
	const char *symbol, *name;
} demanglings[] = {
	{ "main", "main" },
	{ "_Zombie", "_Zombie" },
	{ "_ZN1a1bEi", "a::b" },
	{ "_Z3maxIiET_S0_S0_", "max<int>" },
	{ "_Znwm@plt", "operator new@plt" },
	{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
};

START_TEST(demangles)
{
	struct trace_buf name = { 0 };

	trace_buf_put_demangled(&name, trace_str_of(demanglings[_i].symbol));
	trace_buf_putc(&name, '\0');
	ck_assert_str_eq(name.bytes, demanglings[_i].name);
	trace_buf_free(&name);
}
END_TEST

static const struct {
	uint64_t start, size;
	const char *name;
	enum trace_binding binding;
} symbols[] = {
	{ 500, 0, "unsized", TRACE_BINDING_LOCAL },
	{ 100, 100, "outer", TRACE_BINDING_GLOBAL },
	{ 120, 10, "inner", TRACE_BINDING_LOCAL },
	{ 150, 0, "label", TRACE_BINDING_GLOBAL },
	{ 300, 10, "weak_alias", TRACE_BINDING_WEAK },
	{ 300, 10, "read", TRACE_BINDING_GLOBAL },
	{ 300, 10, "__read", TRACE_BINDING_GLOBAL },
	{ 300, 10, "local_alias", TRACE_BINDING_LOCAL },
};

static const struct {
	uint64_t address;
	const char *name;
} lookups[] = {
	{ 99, "" },
	{ 100, "outer" },
	{ 129, "inner" },
	{ 130, "outer" },
	{ 160, "outer" },
	{ 305, "read" },
	{ 310, "" },
	{ 900, "unsized" },
	{ 1 << 30, "" },
};

START_TEST(finds_the_symbol)
{
	struct trace_symbol_table table = { 0 };
	struct trace_buf name = { 0 };

	for (size_t i = 0; i < TRACE_COUNT_OF(symbols); i++)
		trace_symbol_table_add(&table, symbols[i].start, symbols[i].size,
		    trace_str_of(symbols[i].name), symbols[i].binding);

	const struct trace_symbol *found = trace_symbol_table_find(&table, lookups[_i].address);

	if (found != NULL)
		trace_symbol_table_put_name(&table, found, &name);
	trace_buf_putc(&name, '\0');
	ck_assert_str_eq(name.bytes, lookups[_i].name);
	trace_buf_free(&name);
	trace_symbol_table_free(&table);
}
END_TEST

/* A picture of memory, with a letter for each address, before and after c is mapped. */
static const struct {
	uint64_t start, end;
	const char *picture;
} insertions[] = {
	{ 0, 0, ".aaa.bbb." },
	{ 4, 5, ".aaacbbb." },
	{ 2, 3, ".aca.bbb." },
	{ 3, 6, ".aacccbb." },
	{ 1, 4, ".ccc.bbb." },
	{ 0, 9, "ccccccccc" },
};

START_TEST(maps_over_what_was_there)
{
	struct trace_space space = { 0 };
	char picture[10] = { 0 };

	trace_space_insert(&space, (struct trace_region){ .start = 5, .end = 8, .bias = 'b' });
	trace_space_insert(&space, (struct trace_region){ .start = 1, .end = 4, .bias = 'a' });
	trace_space_insert(&space,
	    (struct trace_region){
		.start = insertions[_i].start, .end = insertions[_i].end, .bias = 'c' });
	for (uint64_t address = 0; address < sizeof(picture) - 1; address++) {
		const struct trace_region *region = trace_space_find(&space, address);

		picture[address] = (char)(region != NULL ? region->bias : '.');
	}
	ck_assert_str_eq(picture, insertions[_i].picture);
	free(space.items);
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, demangles, demanglings);
	ADD_TABLE_TEST(tests, finds_the_symbol, lookups);
	ADD_TABLE_TEST(tests, maps_over_what_was_there, insertions);
}
