/*
 * Prints the records of a trace.dat as the lines that `trace-cmd report -N -t` gives. libtraceevent
 * interprets an event's print format anew for each record, which is slow. So the events that fill
 * most traces are printed here from their fields, and the library's text for any other is reused
 * when the same bytes come again.
 */
#ifndef TRACE_IMPORT_FTRACE_DAT_TEXT_H
#define TRACE_IMPORT_FTRACE_DAT_TEXT_H

#include "base/buf.h"
#include "base/map.h"
#include "import/ftrace/dat_library.h"

/* It lives as long as its process, and is never freed. */
struct trace_dat_printer {
	struct trace_dat_library lib;
	struct tep_handle *tep;
	bool is_big_endian;
	struct trace_seq printed;
	struct trace_map layouts; /* by the type of a record */
	struct trace_map comms;   /* by tid: the start of its lines */
	struct trace_map states;  /* this kernel's letters, by the number in prev_state */
	struct trace_dat_payload {
		uint64_t hash; /* of a record's type and fields */
		struct trace_buf text;
	} recent[4096];
};

void trace_dat_printer_init(struct trace_dat_printer *printer, struct tep_handle *tep);

/* Adds the record's line to text. Gives NULL, or why there is none. */
const char *trace_dat_print(
    struct trace_dat_printer *, struct tep_record *, struct trace_buf *text);

#endif
