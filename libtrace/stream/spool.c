#include "stream/spool.h"

#include <unistd.h>

#include "base/spill_file.h"
#include "stream/reader.h"
#include "stream/writer.h"

struct trace_spool {
	struct trace_diagnostics *diag;
	/* The stream would carry the run's counts, and reading it back would double them. */
	struct trace_diagnostics own_diag;
	struct trace_spill_file file;
	struct trace_output *output;
	struct trace_stage *writer; /* NULL until the first batch */
};

static void
open_file(struct trace_spool *spool)
{
	if (trace_spill_append(&spool->file, "", 0, spool->diag) < 0)
		return;
	spool->output =
	    trace_output_of_fd(spool->file.fd, trace_temp_directory(), &spool->own_diag);
	spool->writer = trace_writer_new(spool->output, NULL);
	spool->writer->diag = &spool->own_diag;
}

static int
pass_failure_on(struct trace_spool *spool)
{
	return trace_fail(spool->diag, "%s", spool->own_diag.error);
}

int
trace_spool_add(struct trace_spool *spool, struct trace_batch *batch)
{
	if (spool->writer == NULL)
		open_file(spool);
	if (spool->writer == NULL) {
		trace_batch_free(batch);
		return trace_fail_temp_file(spool->diag);
	}
	batch->flush = false;
	return trace_stage_push(spool->writer, batch) < 0 ? pass_failure_on(spool) : 0;
}

int
trace_spool_replay(struct trace_spool *spool, struct trace_stage *stage)
{
	const char *name = trace_temp_directory();

	if (spool->writer == NULL)
		return 0;
	if (trace_stages_finish(spool->writer) < 0 || trace_output_flush(spool->output) < 0)
		return pass_failure_on(spool);
	if (lseek(spool->file.fd, 0, SEEK_SET) < 0)
		return trace_fail_temp_file(spool->diag);

	struct trace_import import = { .source =
					   trace_source_new(spool->file.fd, name, &spool->own_diag),
		.name = name,
		.opts = &(struct trace_import_opts){ 0 },
		.diag = &spool->own_diag,
		.next = stage };
	int result = trace_stream_read(&import);

	trace_source_free(import.source);
	if (trace_diagnostics_is_damaged(&spool->own_diag))
		return trace_fail(spool->diag, "%s: a temporary file there was damaged", name);
	return result < 0 ? pass_failure_on(spool) : 0;
}

struct trace_spool *
trace_spool_new(struct trace_diagnostics *diag)
{
	struct trace_spool *spool = TRACE_NEW(struct trace_spool);

	spool->diag = diag;
	return spool;
}

void
trace_spool_free(struct trace_spool *spool)
{
	if (spool == NULL)
		return;
	trace_stages_free(spool->writer);
	trace_output_free(spool->output);
	trace_spill_close(&spool->file);
	free(spool);
}
