# Builds the tools into build/bin and the library into build/libtracepipe.a.
VERSION = 0.1.0
BUILD = build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith
PROJECT_CPPFLAGS = -D_GNU_SOURCE -DTRACEPIPE_VERSION='"$(VERSION)"' \
	-Ilibtrace/include -iquote libtrace -iquote cmd
PROJECT_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(SANITIZE)
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

# yajl's static build parses a tenth faster than its shared one.
LIBS = -lyajl_s -lzstd -lz -ldw -lelf -liberty -lsqlite3 -lm

LIB_SOURCES := $(sort $(shell find libtrace -name '*.c'))
COMMON_SOURCES := $(wildcard cmd/common/*.c)
TOOL_SOURCES := $(wildcard cmd/*.c)
SOURCES = $(LIB_SOURCES) $(COMMON_SOURCES) $(TOOL_SOURCES)

objects = $(1:%.c=$(BUILD)/obj/%.o)
LIBRARY = $(BUILD)/libtracepipe.a
COMMON = $(BUILD)/obj/cmd/common.a
TOOLS = $(TOOL_SOURCES:cmd/%.c=$(BUILD)/bin/%)

.PHONY: all clean deps deps-bench demo
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS) $(LIBRARY)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The runtime is linked into other people's programs and shared libraries, by any compiler.
$(BUILD)/obj/libtrace/runtime/%.o: COMPILE += -fPIC -fno-lto -fno-plt

$(LIBRARY): $(call objects,$(LIB_SOURCES))
$(COMMON): $(call objects,$(COMMON_SOURCES))
$(LIBRARY) $(COMMON):
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

# The compiler does not list what .incbin reads.
$(BUILD)/obj/libtrace/export/flame/html.o: $(wildcard $(addprefix libtrace/export/flame/*.,js css html))

clean:
	rm -rf $(BUILD)

# Debian's packages: to build, to test and lint, and to benchmark.
BUILD_PACKAGES = gcc g++ make pkg-config libyajl-dev zlib1g-dev libzstd-dev libxxhash-dev \
	libelf-dev libdw-dev libiberty-dev libsqlite3-dev systemtap-sdt-dev
TEST_PACKAGES = check linux-perf bats jq zstd yajl-tools time bsdutils sqlite3 \
	clang libclang-rt-dev clang-format clang-tidy shellcheck mandoc \
	chromium nodejs eslint node-typescript golang-go
BENCH_PACKAGES = hyperfine clang-19 chromium nodejs uftrace

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
install_packages = dpkg -s $(1) >/dev/null 2>&1 || { $(SUDO) apt-get update && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(1); }

deps:
	@$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES))

deps-bench: deps
	@$(call install_packages,$(BENCH_PACKAGES))

demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo.sh

# `make -j deps test` must install before it compiles.
ifneq ($(filter deps%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

include tests/tests.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
