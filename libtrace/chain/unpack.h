/*
 * Lists an archive as if it were a directory. Its files come in any order, and perhaps from a
 * pipe, so their contents are first copied into one temporary file, which has no name.
 */
#ifndef TRACE_CHAIN_UNPACK_H
#define TRACE_CHAIN_UNPACK_H

#include "chain/files.h"

/*
 * Fills members, which must be all zeros. Damage is counted, and what can be read is kept.
 * 1 if there was damage, else 0; or -1 after trace_fail(). Free the members either way.
 */
int trace_file_unpack(
    const struct trace_file *file, struct trace_files *members, struct trace_diagnostics *diag);

#endif
