#!/bin/sh
# Lists the longest steps of the last ninja build.
# Usage: longest-build-steps.sh BUILD_DIRECTORY [COUNT]
set -eu
log=${1:?usage: longest-build-steps.sh BUILD_DIRECTORY [COUNT]}/.ninja_log

trace-stat --sort total -n "${2:-10}" "$log"
