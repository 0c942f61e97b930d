/* The functions of libtracecmd, and of libtraceevent beneath it, which are loaded on first use. */
#ifndef TRACE_IMPORT_FTRACE_DAT_LIBRARY_H
#define TRACE_IMPORT_FTRACE_DAT_LIBRARY_H

#include <trace-cmd.h>

#include "base/library.h"

/* clang-format off */
#define TRACE_DAT_FUNCTIONS(F) \
	F(tracecmd_open_fd) \
	F(tracecmd_close) \
	F(tracecmd_get_tep) \
	F(tracecmd_buffer_instances) \
	F(tracecmd_buffer_instance_handle) \
	F(tracecmd_read_data) \
	F(tracecmd_free_record) \
	F(tep_is_file_bigendian) \
	F(tep_data_comm_from_pid) \
	F(tep_find_event) \
	F(tep_find_field) \
	F(tep_find_function) \
	F(tep_print_event) \
	F(trace_seq_init) \
	F(trace_seq_reset)
/* clang-format on */

struct trace_dat_library {
	TRACE_DAT_FUNCTIONS(TRACE_LIBRARY_POINTER)
};

/* NULL, or why the library is unusable. */
const char *trace_dat_load_library(void);

/* Once it is loaded. */
struct trace_dat_library trace_dat_library(void);

#endif
