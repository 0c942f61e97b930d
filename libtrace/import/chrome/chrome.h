/* Chrome trace JSON in each of its containers, and gRPC's latency lines, which are JSON too. */
#ifndef TRACE_IMPORT_CHROME_H
#define TRACE_IMPORT_CHROME_H

#include "stream/import.h"

bool trace_chrome_recognise(struct trace_str head);
bool trace_grpc_recognise(struct trace_str head);

/* An object that outlasts the head, so that its events may still come. */
bool trace_chrome_might_be(struct trace_str head);

int trace_chrome_read(struct trace_import *import);

#endif
