/* speedscope's own JSON format, which py-spy, rbspy and dotnet-trace write. */
#ifndef TRACE_IMPORT_SPEEDSCOPE_SPEEDSCOPE_H
#define TRACE_IMPORT_SPEEDSCOPE_SPEEDSCOPE_H

#include "stream/import.h"

bool trace_speedscope_recognise(struct trace_str head);
int trace_speedscope_read(struct trace_import *import);

#endif
