/* Field numbers from pprof's profile.proto, for its reader and its writer. */
#ifndef TRACE_STREAM_PPROF_FIELDS_H
#define TRACE_STREAM_PPROF_FIELDS_H

enum {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_DROP_FRAMES = 7,
	PPROF_KEEP_FRAMES = 8,
	PPROF_TIME_NANOS = 9,
	PPROF_PERIOD_TYPE = 11,
	PPROF_COMMENT = 13,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,
	PPROF_DOC_URL = 15,
};
enum { PPROF_TYPE_NAME = 1, PPROF_TYPE_UNIT = 2 };
enum { PPROF_SAMPLE_LOCATIONS = 1, PPROF_SAMPLE_VALUES = 2, PPROF_SAMPLE_LABEL = 3 };
enum { PPROF_LABEL_KEY = 1, PPROF_LABEL_STRING = 2, PPROF_LABEL_NUMBER = 3 };
enum { PPROF_ID = 1 }; /* of a mapping, a location and a function alike */
enum { PPROF_MAPPING_FILE = 5, PPROF_MAPPING_HAS_FUNCTIONS = 7 };
enum { PPROF_LOCATION_MAPPING = 2, PPROF_LOCATION_LINE = 4 };
enum { PPROF_LINE_FUNCTION = 1, PPROF_LINE_NUMBER = 2 };
enum { PPROF_FUNCTION_NAME = 2, PPROF_FUNCTION_SYSTEM_NAME = 3, PPROF_FUNCTION_FILE = 4 };

/*
 * The writer gives its cost a name that pprof's users know, such as "cpu". A comment that starts
 * with this keeps the name of the event, so that the profile reads back to the same tree.
 */
#define PPROF_EVENT_COMMENT "tracepipe event: "

#endif
