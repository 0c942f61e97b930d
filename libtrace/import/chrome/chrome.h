/* Chrome trace JSON in each of its containers, and gRPC's latency lines, which are JSON too. */
#ifndef TRACE_IMPORT_CHROME_H
#define TRACE_IMPORT_CHROME_H

#include "stream/import.h"

bool trace_chrome_recognise(struct trace_str head);
bool trace_grpc_recognise(struct trace_str head);

/* An object that outlasts the head, so that its events may still come. */
bool trace_chrome_might_be(struct trace_str head);

/* For such an object: reads on until a key shows that it is a trace, or to its end. */
bool trace_chrome_has_late_events(struct trace_source *source);

/* Whether the head is full of events, whatever has become of the text around them. */
bool trace_chrome_has_stray_events(struct trace_str head);

int trace_chrome_read(struct trace_import *import);

#endif
