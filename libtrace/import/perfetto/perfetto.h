/* Perfetto's protobuf: track events, ftrace bundles, process trees and samples. */
#ifndef TRACE_IMPORT_PERFETTO_PERFETTO_H
#define TRACE_IMPORT_PERFETTO_PERFETTO_H

#include "stream/import.h"

bool trace_perfetto_recognise(struct trace_str head);
int trace_perfetto_read(struct trace_import *import);

#endif
