# Checks of the ways to ship. Each builds the project anew, so none is part of `make test`.
.PHONY: deps-package test-package test-fresh-root arm64 test-arm64

PACKAGE_PACKAGES = git lintian cmake bash-completion zsh fish debootstrap \
	gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

deps-package: deps
	@$(call install_packages,$(PACKAGE_PACKAGES))

test-package: all
	$(TEST_ENV) bats --print-output-on-failure tests/package

test-fresh-root: dist deb
	$(SUDO) tests/package/fresh-root.sh $(TARBALL) $(DEB)

# Debian's arm64 libraries are unpacked into the build folder, which needs no privilege.
ARM64 = $(abspath $(BUILD))/arm64
ARM64_HEADERS = $(ARM64)/root/usr/include
ARM64_LIBRARIES = $(ARM64)/root/usr/lib/aarch64-linux-gnu
ARM64_MAKE = $(MAKE) BUILD=$(BUILD)/arm64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	CPPFLAGS='-isystem $(ARM64_HEADERS) -isystem $(ARM64_HEADERS)/aarch64-linux-gnu' \
	LDFLAGS='-L$(ARM64_LIBRARIES) -Wl,-rpath-link,$(ARM64_LIBRARIES)'

$(ARM64)/root:
	tests/package/arm64-root.sh $@ $(filter lib%-dev zlib%,$(BUILD_PACKAGES)) check libstdc++6

arm64: | $(ARM64)/root
	+$(ARM64_MAKE) all

test-arm64: arm64
	+$(ARM64_MAKE) $(patsubst $(BUILD)/%,$(BUILD)/arm64/%,$(UNIT_TESTS) $(GENERATORS))
	tests/package/arm64-test.sh $(ARM64) $(CLI_TESTS)
