# These tests share the helpers of the command-line tests.
# shellcheck source=../cli/common.bash
source "$BATS_TEST_DIRNAME/../cli/common.bash"
# shellcheck source=../cli/install.bash
source "$BATS_TEST_DIRNAME/../cli/install.bash"
