#include "stream/survey.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "stream/block.h"
#include "stream/frame.h"

static bool
read_start(
    int fd, uint64_t offset, const struct trace_frame *frame, struct trace_stream_survey *survey)
{
	char *bytes = trace_alloc(frame->len + 1);
	struct trace_str block = { bytes, frame->len };
	struct trace_batch *batch =
	    trace_read_at(fd, bytes, block.len, offset) == 0 && trace_hash(block) == frame->checksum
	    ? trace_block_decode_foreign(block, TRACE_STREAM_VERSION).batch
	    : NULL;
	bool has_start = batch != NULL && batch->count > 0 &&
	    trace_event_is_control(batch->events, TRACE_CONTROL_START) &&
	    batch->events->self != TRACE_NONE;

	if (has_start)
		*survey = (struct trace_stream_survey){ batch->events->ts, batch->events->self,
			batch->order == TRACE_SLICED };
	trace_batch_free(batch);
	free(bytes);
	return has_start;
}

static bool
survey_frames(int fd, struct trace_stream_survey *survey)
{
	char bytes[TRACE_FRAME_HEADER_BYTES + 1];
	struct trace_frame frame = { 0 };
	uint64_t offset = 0, size = (uint64_t)lseek(fd, 0, SEEK_END);

	for (size_t count = 0; frame.kind != TRACE_FRAME_END; count++) {
		if (trace_read_at(fd, bytes, TRACE_FRAME_HEADER_BYTES + (count == 0), offset) < 0 ||
		    !trace_frame_parse(
			(struct trace_str){ bytes, TRACE_FRAME_HEADER_BYTES }, &frame) ||
		    (frame.kind == TRACE_FRAME_HEADER) != (count == 0))
			return false;
		offset += TRACE_FRAME_HEADER_BYTES;
		if (count == 0 && bytes[TRACE_FRAME_HEADER_BYTES] != TRACE_STREAM_VERSION)
			return false;
		if (count == 1 &&
		    (frame.kind != TRACE_FRAME_BLOCK || !read_start(fd, offset, &frame, survey)))
			return false;
		offset += frame.len;
	}
	return offset == size;
}

bool
trace_survey_stream(const char *path, struct trace_stream_survey *survey)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_one = fd >= 0 && survey_frames(fd, survey);

	if (fd >= 0)
		close(fd);
	return is_one;
}
