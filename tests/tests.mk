# Tests, linters and benchmarks. Each picks up new files by their folder and ending.
.PHONY: test test-unit test-cli test-sanitized lint lint-files lint-c lint-warnings lint-other \
	format bench

UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT = $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
CLI_TESTS = tests/cli
TEST_ENV = PATH="$(abspath $(BUILD))/bin:$$PATH" TRACEPIPE_BUILD="$(abspath $(BUILD))" \
	SANITIZE="$(SANITIZE)"

$(BUILD)/obj/tests/%.o: WARNINGS = -Wall -Wextra

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(UNIT_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

# Programs of one file each that make traces for tests and benchmarks.
GENERATORS = $(patsubst tests/bench/%.c,$(BUILD)/tests/%,$(wildcard tests/bench/generate-*.c))

$(BUILD)/tests/generate-%: $(BUILD)/obj/tests/bench/generate-%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

test: test-unit test-cli

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit; done

test-cli: all $(GENERATORS)
	$(TEST_ENV) bats --print-output-on-failure $(CLI_TESTS)

test-sanitized:
	$(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' \
	    SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

# `make bench BENCHES=tests/bench/core.bench` runs one script alone.
WORKLOADS = $(BUILD)/workloads
BENCHES = $(wildcard tests/bench/*.bench)

bench: all $(GENERATORS)
	@for bench in $(BENCHES); do $(TEST_ENV) WORKLOADS="$(WORKLOADS)" $$bench || exit; done

# `make lint-files FILES='a.c b.sh'` checks just those.
PROJECT_FILES = $(shell find .ci cmd examples libtrace man tests -type f)
FILES = $(PROJECT_FILES)
C_FILES = $(filter %.c %.h %.cpp,$(FILES))
SHELL_FILES = $(filter %.sh %.bash %.bats %.bench .ci/run,$(FILES))
MAN_FILES = $(filter %.1 %.3 %.5 %.7,$(FILES))
SCRIPT_FILES = $(filter %.js,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))

lint: lint-files lint-warnings

lint-files: lint-c lint-other

lint-c: $(patsubst %.c,$(BUILD)/tidy/%.passed,$(filter %.c,$(FILES)))
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))
	@tests/layers.sh $(filter libtrace/%,$(C_FILES))

# clang-tidy takes seconds a file, so one that passed is checked again only after a change.
$(BUILD)/tidy/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(PROJECT_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
	@$(CC) $(PROJECT_CPPFLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

-include $(shell find $(BUILD)/tidy -name '*.d' 2>/dev/null)

lint-other:
	$(if $(SHELL_FILES),shellcheck -x -P SCRIPTDIR $(SHELL_FILES))
	$(if $(MAN_FILES),mandoc -T lint -W warning $(MAN_FILES))
	$(if $(MAN_FILES),! groff -mandoc -Tutf8 -z $(MAN_FILES) 2>&1 | grep .)
	$(if $(SCRIPT_FILES),NODE_PATH=/usr/share/nodejs eslint --format unix $(SCRIPT_FILES))
	$(if $(filter libtrace/%,$(SCRIPT_FILES)),tsc --project libtrace/export/flame)
	$(if $(filter libtrace/%,$(SCRIPT_FILES)),tsc --project libtrace/export/timeline)
	$(if $(PYTHON_FILES),flake8 --max-line-length 100 $(PYTHON_FILES))
	$(if $(PYTHON_FILES),mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $(PYTHON_FILES))

lint-warnings:
	$(MAKE) -s all CC=gcc CFLAGS='-O2 -Werror' BUILD=$(BUILD)/lint-gcc
	$(MAKE) -s all CC=clang CFLAGS='-O0 -Werror' BUILD=$(BUILD)/lint-clang

format:
	clang-format -i $(C_FILES)

include tests/faults/faults.mk
