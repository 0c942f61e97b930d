#include "common/gate.h"

enum { MAX_TOLD = 20, MAX_KEY_BYTES = 300 };

void
cli_gate_fail(struct cli_gate *gate, const struct trace_key *key)
{
	struct trace_buf name = { 0 };

	gate->cli->check_failed = true;
	if (gate->failures++ < MAX_TOLD) {
		trace_key_put(&name, key);
		cli_say("%.*s: %.*s", (int)TRACE_MIN(name.len, MAX_KEY_BYTES),
		    trace_buf_str(&name).bytes, (int)gate->reason.len, gate->reason.bytes);
	}
	gate->reason.len = 0;
	trace_buf_free(&name);
}

void
cli_gate_close(struct cli_gate *gate)
{
	if (gate->failures > MAX_TOLD)
		cli_say("and %zu more failed", gate->failures - MAX_TOLD);
	trace_buf_free(&gate->reason);
}
