/* Reads the binary stream of tracepipe(5), and any that are joined to it. */
#ifndef TRACE_STREAM_READER_H
#define TRACE_STREAM_READER_H

#include "stream/import.h"

/* Also if its first bytes are damaged, as long as a sound frame follows. */
bool trace_stream_recognise(struct trace_str head);

int trace_stream_read(struct trace_import *import);

#endif
