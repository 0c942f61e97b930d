#include "common/gate.h"

enum { MAX_NAMED_ROWS = 20, MAX_KEY_BYTES = 300 };

void
cli_gate_report(void *context, const struct trace_key *key, const char *reason)
{
	struct cli_gate *gate = context;
	struct trace_buf name = { 0 };

	gate->cli->check_failed |= !gate->only_warns;
	if (key == NULL) {
		cli_say("%s", reason);
	} else if (gate->rows++ < MAX_NAMED_ROWS) {
		trace_key_put(&name, key);
		cli_say("%.*s: %s", (int)TRACE_MIN(name.len, MAX_KEY_BYTES),
		    trace_buf_str(&name).bytes, reason);
		trace_buf_free(&name);
	}
}

void
cli_gate_close(const struct cli_gate *gate)
{
	if (gate->rows > MAX_NAMED_ROWS)
		cli_say("and %zu more %s", gate->rows - MAX_NAMED_ROWS,
		    gate->only_warns ? "are unsure" : "failed");
}
