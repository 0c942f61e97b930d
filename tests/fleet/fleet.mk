# `make test-fleet` runs the recipes for many machines on this one, over loopback.
.PHONY: deps-fleet test-fleet

# Spark, its Java and sshd come from conda-forge, into a folder: Debian has no Spark, and its
# openssh-server would start a service that listens on every address.
export FLEET_ENV = $(abspath $(BUILD))/fleet
FLEET_PACKAGES = parallel procps iproute2 libnss-wrapper libuid-wrapper

$(FLEET_ENV)/bin/spark-submit:
	@command -v micromamba >/dev/null || { echo 'install micromamba first' >&2; exit 1; }
	@# micromamba keeps its downloads and a list of environments under HOME.
	$(addprefix CONDARC=,$(wildcard $(HOME)/.condarc)) HOME=$(FLEET_ENV)-home \
	micromamba create -y -q -p $(FLEET_ENV) --override-channels -c conda-forge \
	    pyspark openjdk=17 'openssh>=9.8'

deps-fleet: deps $(FLEET_ENV)/bin/spark-submit
	@$(call install_packages,$(FLEET_PACKAGES))

test-fleet: deps-fleet
	$(MAKE) test-cli CLI_TESTS=tests/fleet
