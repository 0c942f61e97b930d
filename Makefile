# Builds the tools into build/bin and the library into build/libtracepipe.a.
VERSION = 0.2.0
BUILD = build
CFLAGS ?= -O3 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# Every core, unless -j says otherwise.
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith
# libtracecmd is loaded on first use, so the build needs only its headers.
TRACECMD_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libtracecmd 2>/dev/null))
PROJECT_CPPFLAGS = -D_GNU_SOURCE -DTRACEPIPE_VERSION='"$(VERSION)"' \
	-Ilibtrace/include -iquote libtrace -iquote cmd $(TRACECMD_CPPFLAGS)
PROJECT_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(SANITIZE)
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

# yajl's static build parses a tenth faster than its shared one.
YAJL = -lyajl_s
READER_LIBS = $(YAJL) -ldw -lelf -liberty -llzma -lzstd -lz -ldl -lm
LIBS = -lsqlite3 $(READER_LIBS)

LIB_SOURCES := $(sort $(shell find libtrace -name '*.c'))
COMMON_SOURCES := $(wildcard cmd/common/*.c)
TOOL_SOURCES := $(wildcard cmd/*.c)
SOURCES = $(LIB_SOURCES) $(COMMON_SOURCES) $(TOOL_SOURCES)

objects = $(1:%.c=$(BUILD)/obj/%.o)
RUNTIME_OBJECTS = $(call objects,$(filter libtrace/runtime/%,$(LIB_SOURCES)))
LIBRARY = $(BUILD)/obj/libtrace.a
PUBLIC_LIBRARY = $(BUILD)/libtracepipe.a
SEALED = $(BUILD)/obj/sealed
COMMON = $(BUILD)/obj/cmd/common.a
TOOLS = $(TOOL_SOURCES:cmd/%.c=$(BUILD)/bin/%)

.PHONY: all clean deps-build deps deps-bench demo
.SECONDARY:
.DELETE_ON_ERROR:

# Several goals, as in `make deps test`, are made in turn; a make of its own compiles in parallel.
ifeq ($(word 2,$(filter-out $(BUILD)/%,$(MAKECMDGOALS))),)
all: $(TOOLS) $(PUBLIC_LIBRARY)
else
.NOTPARALLEL:
all:
	@$(MAKE) --no-print-directory all
test: all
endif

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The runtime is linked into other people's programs and shared libraries, by any compiler.
RUNTIME_CFLAGS = -fPIC -fno-lto -fno-plt
$(RUNTIME_OBJECTS): COMPILE += $(RUNTIME_CFLAGS)

# $(call seal,OUTPUT,INPUTS) joins objects into one that shows only the public names, so that no
# inner name can clash with a user's. gcc must be told to finish any link-time optimisation.
seal = $(CC) $(filter-out --coverage -fsanitize=% -fprofile%,$(CFLAGS)) -r -nostdlib -o $(1) $(2) \
	$(if $(filter -flto%,$(CFLAGS)),$(if $(findstring clang,$(CC)),,-flinker-output=nolto-rel)) && \
	$(OBJCOPY) --wildcard --keep-global-symbol='tracepipe_*' --keep-global-symbol='__cyg_profile_*' \
	--weaken-symbol='__cyg_profile_*' $(1)

$(SEALED)/runtime.o: $(RUNTIME_OBJECTS)
$(SEALED)/pipeline.o: $(call objects,libtrace/chain/pipeline.c) $(LIBRARY)
$(SEALED)/runtime.o $(SEALED)/pipeline.o:
	@mkdir -p $(@D)
	$(call seal,$@,$^)

$(LIBRARY): $(call objects,$(LIB_SOURCES))
$(COMMON): $(call objects,$(COMMON_SOURCES))
$(PUBLIC_LIBRARY): $(SEALED)/runtime.o $(SEALED)/pipeline.o
$(LIBRARY) $(COMMON) $(PUBLIC_LIBRARY):
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

# Where its loops fall in the cache lines moves a tool's time on JSON by up to 7 %, so pin that.
# The compiler looks for a file in the folders of -B, but not in those of -L.
$(BUILD)/obj/libyajl_s.a:
	@mkdir -p $(@D)
	$(OBJCOPY) --set-section-alignment .text=64 \
	    "$$($(patsubst -L%,-B%,$(LINK)) -print-file-name=$(@F))" $@

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(COMMON) $(LIBRARY) | $(BUILD)/obj/libyajl_s.a
	@mkdir -p $(@D)
	$(LINK) -L$(BUILD)/obj -o $@ $^ $(LIBS) $(LDLIBS)

# The compiler does not list what .incbin reads.
page_files = $(wildcard $(addprefix libtrace/export/$(1)/*.,js css html))
$(BUILD)/obj/libtrace/export/page/page.o: $(call page_files,page)
$(BUILD)/obj/libtrace/export/flame/html.o: $(call page_files,flame)
$(BUILD)/obj/libtrace/export/timeline/timeline.o: $(call page_files,timeline)
$(BUILD)/obj/libtrace/sql/library.o: libtrace/sql/library.sql
$(BUILD)/obj/libtrace/import/perfetto/schema.o: $(wildcard libtrace/import/perfetto/*.txt)

clean:
	rm -rf $(BUILD)

# Debian's packages: to make the tools, to make them in every form, to test and lint, to benchmark.
TOOL_PACKAGES = gcc make pkg-config libyajl-dev zlib1g-dev libzstd-dev liblzma-dev libxxhash-dev \
	libelf-dev libdw-dev libdebuginfod-dev libiberty-dev libsqlite3-dev systemtap-sdt-dev \
	libarchive-dev libtracecmd-dev libtraceevent-dev libtracefs-dev
BUILD_PACKAGES = $(TOOL_PACKAGES) g++ dpkg-dev libbz2-dev nettle-dev
TEST_PACKAGES = check gcovr linux-perf bats jq zstd xz-utils bzip2 zip yajl-tools time bsdutils procps sqlite3 \
	clang libclang-rt-dev clang-format clang-tidy shellcheck mandoc groff-base flake8 mypy \
	chromium nodejs eslint node-typescript golang-go trace-cmd cmake ninja-build \
	python3 binutils-x86-64-linux-gnu binutils-aarch64-linux-gnu
BENCH_PACKAGES = git hyperfine clang-19 uftrace redis-server

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
install_packages = dpkg -s $(1) >/dev/null 2>&1 || { $(SUDO) apt-get update && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(1); }

deps-build:
	@$(call install_packages,$(BUILD_PACKAGES))

# `make deps demo` installs only what the tools need. Alone, or before a test, `deps` installs all.
OTHER_GOALS = $(filter-out deps,$(MAKECMDGOALS))
WANTS_TESTS = $(if $(OTHER_GOALS),$(filter-out all demo install,$(OTHER_GOALS)),yes)

deps:
	@$(call install_packages,$(if $(WANTS_TESTS),$(BUILD_PACKAGES) $(TEST_PACKAGES),$(TOOL_PACKAGES)))

deps-bench: deps
	@$(call install_packages,$(BENCH_PACKAGES))

demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo.sh

include cmd/packaging/packaging.mk
include tests/tests.mk
include tests/fleet/fleet.mk
include tests/fuzz/fuzz.mk
include tests/package/package.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
