# `make fuzz` gives each target FUZZ_SECONDS of CPU time, with one target at a time on each core.
# `make fuzz FUZZ_TARGETS=json` runs one target.
# `make test-threads` runs the threaded paths under ThreadSanitizer.
.PHONY: fuzz fuzzer test-threads

FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_SECONDS = 600
FUZZ_TARGETS = stream statistics perf-data perfetto json grpc ninja perf-script ftrace folded \
	pprof speedscope strace bpftrace trace-dat atrace systrace otlp jaeger zipkin \
	packed forced events rings symbols unwind options

fuzz: fuzzer $(FUZZ_BUILD)/seeds
	echo $(FUZZ_TARGETS) | xargs -n 1 -P "$$(nproc)" tests/fuzz/run.sh $(FUZZ_BUILD) $(FUZZ_SECONDS)

fuzzer:
	$(MAKE) $(FUZZ_BUILD)/fuzzer BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -gline-tables-only' \
	    CPPFLAGS=-DTRACE_SMALL_PIECES SANITIZE=-fsanitize=address,undefined,fuzzer-no-link

$(FUZZ_BUILD)/seeds: | all $(GENERATORS)
	@mkdir -p $(@D)
	$(TEST_ENV) tests/fuzz/make-seeds.sh $@

# The fuzzer calls the tools as functions: trace-fmt's main becomes trace_fmt_main.
$(BUILD)/obj/callable/%.o: $(BUILD)/obj/cmd/%.o
	@mkdir -p $(@D)
	objcopy --redefine-sym main=$(subst -,_,$*)_main $< $@

$(BUILD)/fuzzer: $(call objects,$(wildcard tests/fuzz/*.c)) \
    $(TOOL_SOURCES:cmd/%.c=$(BUILD)/obj/callable/%.o) $(COMMON) $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

test-threads:
	$(MAKE) test BUILD=$(BUILD)/threads CC=clang CLI_TESTS=tests/fuzz/threads.bats \
	    UNIT_TESTS='$(patsubst %,$(BUILD)/threads/tests/%_test,ordered_loop external_sort)' \
	    CFLAGS='-O1 -gline-tables-only' CPPFLAGS=-DTRACE_SMALL_PIECES SANITIZE=-fsanitize=thread
