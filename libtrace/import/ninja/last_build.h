/* Finds the lines of a ninja log that belong to its last build. */
#ifndef TRACE_IMPORT_NINJA_LAST_BUILD_H
#define TRACE_IMPORT_NINJA_LAST_BUILD_H

#include "import/ninja/log.h"

/* Sets is_member in at least one entry of a log that has any, and overwrites the mtimes. */
struct ninja_build trace_ninja_mark_last_build(struct ninja_log *log);

#endif
