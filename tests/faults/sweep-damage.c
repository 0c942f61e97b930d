/*
 * Usage: sweep-damage cut|flip STEP FILE
 *
 * Slices a file again and again, cut or with a bit flipped at every STEP-th byte, far faster than
 * a process for each would. Prints a line for each: the byte, the exit status that a tool would
 * have, the number of events read, and the first message.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/workers.h"
#include "chain/chain.h"
#include "symbols/files.h"

struct outcome {
	struct trace_stage sink;
	size_t events;
	char message[TRACE_MESSAGE_BYTES];
};

static int
count_events(struct trace_stage *sink, struct trace_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		((struct outcome *)sink)->events += batch->events[i].type != TRACE_TYPE_CONTROL;
	trace_batch_free(batch);
	return 0;
}

static void
leave_alone(struct trace_stage *sink)
{
	(void)sink;
}

static void
keep_message(void *context, bool is_damage, const char *message)
{
	struct outcome *outcome = context;

	if (is_damage && outcome->message[0] == '\0')
		(void)snprintf(outcome->message, sizeof(outcome->message), "%s", message);
}

static void
read_as_input(struct trace_str bytes, size_t at)
{
	struct outcome outcome = {
		.sink = { .push = count_events, .free = leave_alone, .needs = TRACE_NEED_SLICED }
	};
	struct trace_diagnostics diag = { .tell = keep_message, .context = &outcome };
	struct trace_chain *chain = trace_chain_new(&(struct trace_chain_opts){ 0 }, &diag);

	if (ftruncate(STDIN_FILENO, 0) < 0 ||
	    pwrite(STDIN_FILENO, bytes.bytes, bytes.len, 0) != (ssize_t)bytes.len ||
	    lseek(STDIN_FILENO, 0, SEEK_SET) < 0)
		abort();
	alarm(60); /* a hang ends the sweep */
	trace_chain_add(chain, &outcome.sink);

	int status = trace_chain_run(chain) < 0 ? 2 : trace_diagnostics_is_damaged(&diag) ? 3 : 0;
	const char *message = status == 2 ? diag.error : outcome.message;

	printf(
	    "%zu %d %zu %.*s\n", at, status, outcome.events, (int)strcspn(message, "\n"), message);
	trace_chain_free(chain);
}

int
main(int argc, char *argv[])
{
	struct trace_buf file = { 0 };
	size_t step = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;

	if (step == 0 || !trace_slurp(open(argv[3], O_RDONLY), &file) ||
	    dup2(memfd_create("input", 0), STDIN_FILENO) < 0) {
		(void)fprintf(stderr, "usage: sweep-damage cut|flip STEP FILE\n");
		return 2;
	}
	trace_workers_set_threads(1);
	for (size_t at = 1; strcmp(argv[1], "cut") == 0 && at < file.len; at += step)
		read_as_input((struct trace_str){ file.bytes, at }, at);
	for (size_t at = 0; strcmp(argv[1], "flip") == 0 && at < file.len; at += step) {
		char sound = file.bytes[at];

		file.bytes[at] = (char)(sound ^ 1 << at % 8);
		read_as_input(trace_buf_str(&file), at);
		file.bytes[at] = sound;
	}
	trace_buf_free(&file);
	return 0;
}
