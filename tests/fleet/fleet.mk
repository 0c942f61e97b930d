# `make test-fleet` runs the recipes for many machines on this one, over loopback.
.PHONY: deps-fleet test-fleet

# Spark, its Java and sshd come from conda-forge, into a folder: Debian has no Spark, and its
# openssh-server would start a service that listens on every address.
export FLEET_ENV = $(abspath $(BUILD))/fleet
FLEET_PACKAGES = parallel procps iproute2

$(FLEET_ENV)/bin/spark-submit:
	@command -v micromamba >/dev/null || { echo 'install micromamba first' >&2; exit 1; }
	micromamba create -y -q -p $(FLEET_ENV) --override-channels -c conda-forge \
	    pyspark openjdk=17 'openssh>=9.8'

deps-fleet: deps $(FLEET_ENV)/bin/spark-submit
	@$(call install_packages,$(FLEET_PACKAGES))
	@# Started by root, sshd wants a user and a folder to drop its privileges into.
	@[ "$$(id -u)" -ne 0 ] || { mkdir -p /var/empty && { id sshd >/dev/null 2>&1 || \
	    useradd --system --home-dir /var/empty --shell /usr/sbin/nologin sshd; }; }

test-fleet: deps-fleet
	$(MAKE) test-cli CLI_TESTS=tests/fleet
