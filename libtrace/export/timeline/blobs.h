/*
 * The page's compressed data. Blobs wait in a temporary file until all are known. Then the
 * coarsest are written, as many as the size of the page allows, each as an element of base64.
 */
#ifndef TRACE_EXPORT_TIMELINE_BLOBS_H
#define TRACE_EXPORT_TIMELINE_BLOBS_H

#include "base/ordered_map.h"
#include "base/output.h"
#include "base/spill_file.h"

/* The letter before the number in an element's id. */
enum blob_kind { BLOB_INDEX = 'i', BLOB_TILE = 't', BLOB_DETAILS = 'd', BLOB_LINKS = 'l' };

/* The grain of a blob that the page cannot do without. */
#define BLOB_ESSENTIAL INT64_MAX

struct blob {
	enum blob_kind kind;
	uint32_t id;
	int64_t grain_ns; /* the least is left out first; of equal ones, the first that was added */
	uint64_t box_count;

	uint64_t offset, len; /* in the file */
	bool is_kept;
};

/* Set diag; the rest start as zeros. */
struct blobs {
	struct trace_diagnostics *diag;
	struct trace_ordered_map compressor;
	struct trace_spill_file file;
	TRACE_ARRAY(struct blob) list;
};

struct blobs_left_out {
	uint64_t blob_count, box_count;
	int64_t grain_ns;     /* no box that is longer was left out */
	uint64_t whole_bytes; /* that all the blobs would take in the page */
	uint64_t essential_bytes;
};

/* The calls below give 0, or -1 after trace_fail(). This one leaves bytes empty. */
int trace_blobs_add(struct blobs *blobs, struct blob blob, struct trace_buf *bytes);

/* Picks the blobs that fit max_bytes. Nothing may be added afterwards. */
int trace_blobs_choose(struct blobs *blobs, uint64_t max_bytes, struct blobs_left_out *left_out);

/* Writes either the essential blobs, or the others that were picked, the coarsest first. */
int trace_blobs_write(const struct blobs *blobs, bool essential, struct trace_output *output);

void trace_blobs_free(struct blobs *blobs);

#endif
