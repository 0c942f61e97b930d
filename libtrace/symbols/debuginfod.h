/* Downloads files by their build id, from the servers in DEBUGINFOD_URLS and only if it is set. */
#ifndef TRACE_SYMBOLS_DEBUGINFOD_H
#define TRACE_SYMBOLS_DEBUGINFOD_H

#include "symbols/files.h"

enum trace_download { TRACE_DOWNLOAD_PROGRAM, TRACE_DOWNLOAD_DEBUG_FILE };

/* Returns a descriptor of the file in libdebuginfod's cache, or -1. */
int trace_debuginfod_open(const struct trace_file_id *id, enum trace_download kind);

/* If servers are named but libdebuginfod cannot be loaded, the reason. Else NULL. */
const char *trace_debuginfod_fault(void);

#endif
