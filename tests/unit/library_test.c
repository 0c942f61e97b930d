#include "base/library.h"

#include <string.h>
#include <zlib.h>

#include "unit.h"

int function_that_no_library_has(void);

#define ZLIB_FUNCTIONS(F) F(adler32) F(crc32)
#define MISSING_FUNCTIONS(F) F(crc32) F(function_that_no_library_has)
TRACE_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS);
TRACE_LIBRARY(too_old, "libz.so.1", MISSING_FUNCTIONS);
TRACE_SHARED_LIBRARY(absent, "libtracepipe-absent.so.1", ZLIB_FUNCTIONS);

START_TEST(each_pointer_gets_its_own_function)
{
	ck_assert_ptr_null(trace_library_load(&zlib.library));
	ck_assert_ptr_null(trace_library_load(&zlib.library));
	ck_assert_uint_eq(zlib.adler32(1, (const Bytef *)"a", 1), 0x00620062);
	ck_assert_uint_eq(zlib.crc32(0, (const Bytef *)"123456789", 9), 0xcbf43926);
}
END_TEST

START_TEST(a_fault_names_what_is_missing)
{
	for (int tries = 0; tries < 2; tries++) {
		ck_assert_ptr_nonnull(strstr(trace_library_load(&absent.library), "absent.so.1"));
		ck_assert_ptr_nonnull(
		    strstr(trace_library_load(&too_old.library), "no_library_has"));
	}
}
END_TEST

void
add_tests(TCase *tests)
{
	tcase_add_test(tests, each_pointer_gets_its_own_function);
	tcase_add_test(tests, a_fault_names_what_is_missing);
}
