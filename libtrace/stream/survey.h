/* Checks a stored stream before it is read, from its frame headers and its first block. */
#ifndef TRACE_STREAM_SURVEY_H
#define TRACE_STREAM_SURVEY_H

#include <stdbool.h>
#include <stdint.h>

struct trace_stream_survey {
	int64_t first, last; /* of its trace */
	bool is_sliced;
};

/*
 * Whether the file is one whole stream of this version that starts by stating its bounds. No other
 * is joined to it then, so its times need no sort to be known. Any fault gives false, and is left
 * for the reader to report.
 */
bool trace_survey_stream(const char *path, struct trace_stream_survey *survey);

#endif
