# The programs that damage input and inject faults, their full sweeps, and coverage.
.PHONY: test-slow coverage

FAULT_PROGRAMS = $(BUILD)/tests/inject.so $(BUILD)/tests/sweep-damage
SLOW_TESTS = tests/cli/damage.bats tests/cli/faults.bats tests/cli/span-damage.bats

# It stands in front of a sanitizer's runtime, so it is built without one.
$(BUILD)/tests/inject.so: tests/faults/inject.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE -O1 -Wall -Wextra -shared -fPIC -o $@ $<

$(BUILD)/tests/sweep-damage: $(BUILD)/obj/tests/faults/sweep-damage.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

test-cli: $(FAULT_PROGRAMS)

test-slow: all $(GENERATORS) $(FAULT_PROGRAMS)
	$(TEST_ENV) SAMPLED=0 bats --print-output-on-failure $(SLOW_TESTS)

# The share of libtrace's lines that `make test` runs; the report lists those that it misses.
# A tool that ends in mid-function can leave a negative branch count, which gcovr cannot parse.
COVERAGE = $(BUILD)/coverage

coverage:
	@mkdir -p $(COVERAGE) && find $(COVERAGE) -name '*.gcda' -delete
	$(MAKE) test BUILD=$(COVERAGE) CC=gcc CFLAGS=-Og SANITIZE='--coverage -fprofile-update=atomic'
	gcovr --filter libtrace/ --gcov-ignore-parse-errors --sort-uncovered --fail-under-line 90 \
	    $(COVERAGE)/obj
