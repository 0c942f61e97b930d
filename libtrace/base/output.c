#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ordered_map.h"
#include "base/replace.h"

enum {
	GATHER_BYTES = 64 << 10,
	PIECE_BYTES = 1 << 20, /* compressed apart, so that all cores can share the work */
};

struct trace_output {
	int fd;
	char *name;
	struct trace_diagnostics *diag;
	struct trace_replacement file; /* its fd is -1 if ours is borrowed */
	uint64_t offset;
	struct trace_buf gathered;
	enum trace_compression compression;
	struct trace_ordered_map pieces; /* being compressed */
};

struct piece {
	struct trace_buf plain, packed;
};

static int
write_now(struct trace_output *output, struct trace_str bytes)
{
	if (trace_write_all(output->fd, bytes.bytes, bytes.len) == 0)
		return 0;
	output->diag->output_closed = errno == EPIPE;
	return trace_fail_errno(output->diag, "%s: cannot write", output->name);
}

static void
compress_piece(void *context, void *item)
{
	const struct trace_output *output = context;
	struct piece *piece = item;

	piece->packed.len = 0;
	trace_compress(output->compression, trace_buf_str(&piece->plain), &piece->packed);
	piece->plain.len = 0;
}

static int
write_piece(void *output, void *item)
{
	return write_now(output, trace_buf_str(&((struct piece *)item)->packed));
}

static void
free_piece(void *context, void *item)
{
	struct piece *piece = item;

	(void)context;
	trace_buf_free(&piece->plain);
	trace_buf_free(&piece->packed);
}

struct trace_output *
trace_output_of_fd(int fd, const char *name, struct trace_diagnostics *diag)
{
	static const struct trace_map_steps steps = { sizeof(struct piece), compress_piece,
		write_piece, .free_item = free_piece };
	struct trace_output *output = TRACE_NEW(struct trace_output);

	output->pieces = (struct trace_ordered_map){ &steps, .context = output };
	output->fd = fd;
	output->name = trace_strdup(name);
	output->diag = diag;
	output->file.fd = -1;
	trace_widen_pipe(fd);
	return output;
}

struct trace_output *
trace_output_open(const char *path, enum trace_output_mode mode, struct trace_diagnostics *diag)
{
	if (path == NULL || strcmp(path, "-") == 0)
		return trace_output_of_fd(STDOUT_FILENO, "standard output", diag);

	struct trace_replacement file = { .fd = -1 };

	if (mode == TRACE_OUTPUT_AS_IT_GOES)
		file.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	if (mode == TRACE_OUTPUT_AS_IT_GOES ? file.fd < 0
					    : trace_replacement_open(&file, path) < 0) {
		trace_fail_errno(diag, "%s: cannot write", path);
		trace_replacement_free(&file);
		return NULL;
	}

	struct trace_output *output = trace_output_of_fd(file.fd, path, diag);

	output->file = file;
	output->compression = trace_compression_of_path(path);
	return output;
}

/* The last dot before end that starts an extension, or end. */
static const char *
extension_before(const char *name, const char *end)
{
	const char *dot = memrchr(name, '.', (size_t)(end - name));

	return dot != NULL && dot > name ? dot : end;
}

char *
trace_part_path(const char *path, uint64_t number)
{
	const char *name = basename(path);
	const char *extension = extension_before(name, name + strlen(name));

	if (trace_compression_of_path(path) != TRACE_PLAIN)
		extension = extension_before(name, extension);
	return trace_asprintf(
	    "%.*s.%03llu%s", (int)(extension - path), path, (unsigned long long)number, extension);
}

void
trace_output_compress(struct trace_output *output, enum trace_compression compression)
{
	if (output->compression == TRACE_PLAIN)
		output->compression = compression;
}

static int
send_gathered(struct trace_output *output)
{
	if (output->compression == TRACE_PLAIN) {
		int status = write_now(output, trace_buf_str(&output->gathered));

		output->gathered.len = 0;
		return status;
	}

	struct piece *piece = trace_ordered_map_item(&output->pieces);
	struct trace_buf empty = piece->plain;

	piece->plain = output->gathered;
	output->gathered = empty;
	trace_buf_room(&output->gathered, PIECE_BYTES);
	return trace_ordered_map_push(&output->pieces, piece, 2 * PIECE_BYTES);
}

int
trace_output_write(struct trace_output *output, struct trace_str bytes)
{
	size_t limit = output->compression == TRACE_PLAIN ? GATHER_BYTES : PIECE_BYTES;

	output->offset += bytes.len;
	if (output->compression == TRACE_PLAIN && bytes.len >= limit)
		return send_gathered(output) < 0 ? -1 : write_now(output, bytes);
	while (bytes.len > 0) {
		size_t len = TRACE_MIN(bytes.len, limit - output->gathered.len);

		trace_buf_put(&output->gathered, bytes.bytes, len);
		bytes = trace_str_after(bytes, len);
		if (output->gathered.len == limit && send_gathered(output) < 0)
			return -1;
	}
	return 0;
}

int
trace_output_drain(struct trace_output *output, struct trace_buf *buf)
{
	struct trace_str bytes = trace_buf_str(buf);

	buf->len = 0;
	return trace_output_write(output, bytes);
}

int
trace_output_flush(struct trace_output *output)
{
	if (output->gathered.len > 0 && send_gathered(output) < 0)
		return -1;
	return trace_ordered_map_drain(&output->pieces);
}

int
trace_output_commit(struct trace_output *output)
{
	/* Even an empty result must be a valid compressed file. */
	if ((output->offset == 0 && send_gathered(output) < 0) || trace_output_flush(output) < 0)
		return -1;
	if (output->file.fd >= 0 && trace_replacement_commit(&output->file) < 0)
		return trace_fail_errno(output->diag, "%s: cannot write", output->name);
	return 0;
}

void
trace_output_free(struct trace_output *output)
{
	if (output == NULL)
		return;
	trace_ordered_map_free(&output->pieces);
	trace_replacement_free(&output->file);
	trace_buf_free(&output->gathered);
	free(output->name);
	free(output);
}

static mode_t
file_type(const struct trace_output *output)
{
	struct stat status;

	return fstat(output->fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

bool
trace_output_is_pipe(const struct trace_output *output)
{
	return file_type(output) == S_IFIFO || file_type(output) == S_IFSOCK;
}

bool
trace_output_is_file(const struct trace_output *output)
{
	return file_type(output) == S_IFREG;
}

unsigned
trace_output_terminal_columns(const struct trace_output *output)
{
	struct winsize size;

	if (ioctl(output->fd, TIOCGWINSZ, &size) < 0)
		return 0;
	return size.ws_col > 0 ? size.ws_col : 80;
}

uint64_t
trace_output_offset(const struct trace_output *output)
{
	return output->offset;
}
