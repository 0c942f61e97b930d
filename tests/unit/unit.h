/* Each NAME_test.c is a program of its own, with the other files here linked in. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>

#include "base/memory.h"

/* Defined by each test file. */
void add_tests(TCase *tests);

#define ADD_TABLE_TEST(tests, test, table) \
	tcase_add_loop_test(tests, test, 0, (int)TRACE_COUNT_OF(table))

#endif
