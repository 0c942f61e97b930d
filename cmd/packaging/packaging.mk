# Installation, and the ways to ship: a source tarball, a Debian package and static tools.
.PHONY: install uninstall dist deb static

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBDIR = $(PREFIX)/lib
INCLUDEDIR = $(PREFIX)/include
DATADIR = $(PREFIX)/share
MANDIR = $(DATADIR)/man
DOCDIR = $(DATADIR)/doc/tracepipe
BASH_COMPLETIONS = $(DATADIR)/bash-completion/completions
ZSH_COMPLETIONS = $(DATADIR)/zsh/site-functions
FISH_COMPLETIONS = $(DATADIR)/fish/vendor_completions.d
INSTALL = install

# The completions come from running the tools, so a cross build names something that can.
EMULATOR =

PACKAGING = cmd/packaging
TOOL_NAMES = $(notdir $(TOOLS))
MAN_PAGES = $(notdir $(wildcard man/*.[1-8]))
man_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)

# $(call put,SOURCE,PATH,MODE); the blank line makes each use a command of its own.
define put
$(INSTALL) -D -m $(or $(3),644) $(1) "$(DESTDIR)$(2)"

endef

# $(call fill,TEMPLATE,DIRECTORY)
fill = sed $(foreach name,PREFIX LIBDIR INCLUDEDIR VERSION READER_LIBS, \
	-e 's|@$(name)@|$(subst &,\&,$($(name)))|g') $(PACKAGING)/$(1).in | $(call put,/dev/stdin,$(2)/$(1))

# $(call complete,TOOL,SHELL,PATH). The script is written whole before it is installed.
complete = script=$$($(EMULATOR) $(BUILD)/bin/$(1) --help | $(PACKAGING)/completion.sh $(2)) && \
	printf '%s\n' "$$script" | $(call put,/dev/stdin,$(3))

# The installed runtime knows where the installed recorder is. It is made outside the build
# folder, which `sudo make install` must leave as it found it.
define put_library
work=$$(mktemp -d) && trap 'rm -r "$$work"' EXIT && \
$(COMPILE) $(RUNTIME_CFLAGS) -DTRACEPIPE_BINDIR='"$(BINDIR)"' \
    -c -o "$$work/launch.o" libtrace/runtime/launch.c && \
$(call seal,"$$work/runtime.o","$$work/launch.o" $(filter-out %/launch.o,$(RUNTIME_OBJECTS))) && \
$(AR) qcs "$$work/libtracepipe.a" "$$work/runtime.o" $(SEALED)/pipeline.o && \
$(call put,"$$work/libtracepipe.a",$(LIBDIR)/libtracepipe.a)
endef

install: all
	$(if $(filter /%,$(firstword $(BINDIR))),,$(error PREFIX must be an absolute path))
	@echo "Installing into $(DESTDIR)$(PREFIX)"
	@$(INSTALL) -D -t "$(DESTDIR)$(BINDIR)" $(TOOLS)
	@$(INSTALL) -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/tracepipe" libtrace/include/tracepipe/*.h
	@$(put_library)
	@$(call fill,tracepipe.pc,$(LIBDIR)/pkgconfig)
	@$(call fill,tracepipe-config.cmake,$(LIBDIR)/cmake/tracepipe)
	@$(call fill,tracepipe-config-version.cmake,$(LIBDIR)/cmake/tracepipe)
	@$(foreach page,$(MAN_PAGES),$(call put,man/$(page),$(call man_path,$(page))))
	@$(foreach tool,$(TOOL_NAMES), \
	    $(call complete,$(tool),bash,$(BASH_COMPLETIONS)/$(tool)) \
	    $(call complete,$(tool),zsh,$(ZSH_COMPLETIONS)/_$(tool)) \
	    $(call complete,$(tool),fish,$(FISH_COMPLETIONS)/$(tool).fish))
	@$(call put,README.md,$(DOCDIR)/README.md)
	@tar -c --exclude=demo.sh --mode=u=rwX,go=rX examples | \
	    tar -xp --no-same-owner -C "$(DESTDIR)$(DOCDIR)"

uninstall:
	@echo "Removing from $(DESTDIR)$(PREFIX)"
	@rm -f $(foreach tool,$(TOOL_NAMES),"$(DESTDIR)$(BINDIR)/$(tool)" \
	    "$(DESTDIR)$(BASH_COMPLETIONS)/$(tool)" "$(DESTDIR)$(ZSH_COMPLETIONS)/_$(tool)" \
	    "$(DESTDIR)$(FISH_COMPLETIONS)/$(tool).fish")
	@rm -f $(foreach page,$(MAN_PAGES),"$(DESTDIR)$(call man_path,$(page))")
	@rm -f "$(DESTDIR)$(LIBDIR)/libtracepipe.a" "$(DESTDIR)$(LIBDIR)/pkgconfig/tracepipe.pc" \
	    "$(DESTDIR)$(DOCDIR)/README.md"
	@rm -rf "$(DESTDIR)$(INCLUDEDIR)/tracepipe" "$(DESTDIR)$(LIBDIR)/cmake/tracepipe" \
	    "$(DESTDIR)$(DOCDIR)/examples"
	@[ ! -d "$(DESTDIR)$(DOCDIR)" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(DOCDIR)"

# Packages bear the time of the last commit, or outside git that of the Makefile.
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct || date -r Makefile +%s)
DIST_FILES = $(wildcard Makefile *.md LICENSE .ci .clang-* .eslintrc.json .gitignore) \
	cmd examples libtrace man tests
TARBALL = $(BUILD)/tracepipe-$(VERSION).tar.gz
DEB = $(BUILD)/tracepipe_$(VERSION)_$(shell dpkg --print-architecture).deb

dist:
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
	    --mtime=@$(SOURCE_DATE_EPOCH) --transform 's|^|tracepipe-$(VERSION)/|S' \
	    -czf $(TARBALL) $(DIST_FILES)

# Built apart, with Debian's hardening and its shared yajl, which gets security updates.
deb:
	@$(PACKAGING)/maintainer.sh >/dev/null
	rm -rf $(BUILD)/deb/tree
	eval "$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)" && \
	$(MAKE) install BUILD=$(BUILD)/deb DESTDIR="$(abspath $(BUILD))/deb/tree" YAJL=-lyajl \
	    PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) \
	    ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) $(PACKAGING)/deb.sh $(BUILD)/deb/tree $(VERSION) \
	    "$$($(PACKAGING)/maintainer.sh)" $(DEB)

# Tools that need no library where they run. They share the objects of the usual tools, except for
# those that would load a library on first use (see libtrace/base/library.h).
# The linker warns of dlopen(), but a static tool never calls it.
STATIC_TOOLS = $(TOOL_NAMES:%=$(BUILD)/static/bin/%)
STATIC_OBJECTS := $(patsubst %.c,$(BUILD)/obj/static/%.o, \
	$(shell grep -l '^TRACE_[A-Z_]*LIBRARY' $(LIB_SOURCES)))
STATIC_LIBS = -larchive -lnettle $(LIBS) -lbz2 -llzma

static: $(STATIC_TOOLS)

$(BUILD)/obj/static/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -DTRACE_STATIC -MMD -MP -c -o $@ $<

$(BUILD)/static/bin/%: $(BUILD)/obj/cmd/%.o $(STATIC_OBJECTS) $(COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -static -s -o $@ $^ $(STATIC_LIBS) $(LDLIBS)
