/* For formats that cannot be read from front to back. */
#ifndef TRACE_IMPORT_SEEKABLE_H
#define TRACE_IMPORT_SEEKABLE_H

#include "stream/import.h"

/*
 * Calls read with a regular file that holds the input, of which nothing may have been taken yet. A
 * pipe or a compressed file is copied to a spill file first. Gives read's result, or -1.
 */
int trace_import_as_file(
    struct trace_import *import, int (*read)(void *context, int fd), void *context);

#endif
