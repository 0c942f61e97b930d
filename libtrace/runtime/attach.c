/* Finds the recorder's shared memory and maps it, leaving no descriptor open. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "runtime/runtime.h"

enum { LOCK_TRIES = 1000, LOCK_RETRY_US = 1000 };

#define HAS_ENDED "the recording has ended"

struct trace_rt_process *trace_rt_process;
_Thread_local struct trace_rt_thread *trace_rt_self __attribute__((tls_model("initial-exec")));

/* Uses no stdio, since a signal handler may come here. */
static void
complain(const char *what, const char *reason)
{
	const char *parts[] = { "tracepipe: ", program_invocation_short_name, what, reason, "\n" };
	struct iovec line[sizeof(parts) / sizeof(*parts)];
	int count = 0;

	for (; count < (int)(sizeof(line) / sizeof(*line)); count++)
		line[count] = (struct iovec){ (char *)parts[count], strlen(parts[count]) };

	__attribute__((unused)) ssize_t written = writev(STDERR_FILENO, line, count);
}

/*
 * The process that another copy of the runtime set up, perhaps one since unloaded. Of all the
 * mappings of the file, only the arena's first page is write-only.
 */
static struct trace_rt_process *
find_process(const char *memfd_name)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct trace_rt_process *found = NULL;
	char line[256];

	if (maps == NULL)
		return NULL;
	while (found == NULL && fgets(line, sizeof(line), maps) != NULL) {
		if (strstr(line, memfd_name) != NULL && strstr(line, " -w-s 00000000 ") != NULL)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			found = (struct trace_rt_process *)strtoul(line, NULL, 16) - 1;
	}
	(void)fclose(maps);
	return found;
}

/* The recorder may be long dead and its pid reused, so this looks before it opens. */
static int
open_session(const char *session)
{
	const char *colon = strchr(session, ':');
	char path[SESSION_SIZE] = "", target[128] = "";

	memcpy(path, session, (size_t)(colon - session));
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return -1;
	errno = ENOENT;
	return strstr(target, colon + 1) != NULL ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static const char *
failure_reason(void)
{
	switch (errno) {
	case ENOENT:
		return HAS_ENDED ", or its recorder is not in this /proc";
	case EWOULDBLOCK:
		return HAS_ENDED;
	case EACCES:
	case EPERM:
		return "the recorder belongs to another user";
	case ENOMEM:
		return "out of address space (see ulimit -v)";
	default:
		return strerrordesc_np(errno);
	}
}

/* Gives MAP_FAILED with errno set on failure. */
static void *
open_and_map(const char *session, size_t offset, size_t size)
{
	int fd = open_session(session);

	if (fd < 0)
		return MAP_FAILED;

	void *mapping = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, (off_t)offset);

	close(fd);
	return mapping;
}

/*
 * By now the program may have changed its user or its root, or forbidden itself to open files, so
 * this reaches the file through the anchor: mremap() of zero bytes makes a second mapping of the
 * same file, as long as is asked, and what lies before the offset is then unmapped. A limit on the
 * address space does not allow even that brief length; under one, the file is opened again.
 */
void *
trace_rt_map(size_t offset, size_t size)
{
	struct trace_rt_process *process = trace_rt_process;
	int saved_errno = errno;
	char *mapping = mremap(process->anchor, 0, offset + size, MREMAP_MAYMOVE);

	if (mapping != MAP_FAILED) {
		munmap(mapping, offset);
		mapping += offset;
	} else {
		mapping = open_and_map(process->session, offset, size);
	}
	if (mapping == MAP_FAILED || mprotect(mapping, size, PROT_READ | PROT_WRITE) != 0) {
		if (!atomic_exchange(&process->has_failed_to_map, true))
			complain(": not recording all events: ", failure_reason());
		if (mapping != MAP_FAILED)
			munmap(mapping, size);
		mapping = NULL;
	} else {
		madvise(mapping, size, MADV_DONTDUMP);
	}
	errno = saved_errno;
	return mapping;
}

/*
 * The recorder takes the lock for a moment whenever it looks for programs, and for good at its end.
 */
static bool
lock_shared(int fd)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (flock(fd, LOCK_SH | LOCK_NB) == 0)
			return true;
		usleep(LOCK_RETRY_US);
	}
	errno = EWOULDBLOCK;
	return false;
}

/*
 * A lock lasts as long as any mapping made through its descriptor, so this page holds one from
 * now until exec or death, in forked children too. The recorder ends when none is held.
 */
static void *
map_presence(const char *session)
{
	int fd = open_session(session);
	void *page = MAP_FAILED;

	if (fd < 0)
		return MAP_FAILED;
	if (lock_shared(fd))
		page = mmap(NULL, RING_PAGE, PROT_NONE, MAP_SHARED, fd, 0);
	close(fd);
	return page;
}

/* Maps the private part and the arena side by side. NULL with errno set on failure. */
static struct trace_rt_process *
map_process(int fd, const char *session)
{
	size_t size = sizeof(struct trace_rt_process) + sizeof(struct ring_arena);
	struct trace_rt_process *process =
	    mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (process == MAP_FAILED)
		return NULL;

	void *arena = process + 1;
	void *anchor = mmap(NULL, RING_PAGE, PROT_NONE, MAP_SHARED, fd, 0);

	/*
	 * A page that can be written can be read too, so PROT_WRITE only marks it for
	 * find_process().
	 */
	if (anchor == MAP_FAILED ||
	    mmap(arena, sizeof(struct ring_arena), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		fd, 0) == MAP_FAILED ||
	    mprotect(arena, RING_PAGE, PROT_WRITE) != 0 ||
	    madvise(process->wiped_pages, sizeof(process->wiped_pages), MADV_WIPEONFORK) != 0 ||
	    (process->presence = map_presence(session)) == MAP_FAILED) {
		if (anchor != MAP_FAILED)
			munmap(anchor, RING_PAGE);
		munmap(process, size);
		return NULL;
	}
	madvise(arena, sizeof(struct ring_arena), MADV_DONTDUMP);
	process->anchor = anchor;
	return process;
}

/* Sets trace_rt_process, or gives the reason why not. */
static const char *
start_process(int fd, const char *session)
{
	struct ring_settings settings;
	struct rlimit limit;

	if (pread(fd, &settings, sizeof(settings), 0) != sizeof(settings) ||
	    settings.magic != RING_MAGIC || (size_t)lseek(fd, 0, SEEK_END) != ring_file_size())
		return "the recorder is of another version of tracepipe";

	struct trace_rt_process *process = map_process(fd, session);

	if (process == NULL)
		return failure_reason();
	process->settings = settings;
	memcpy(process->session, session, strlen(session) + 1);
	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
		process->burst_flag = RING_OWNER_BURST;
	process->unforked = true;
	trace_rt_process = process;
	return NULL;
}

static const char *
join(const char *session)
{
	const char *colon = strchr(session, ':');

	if (colon == NULL || colon[1] == '\0' || strlen(session) >= SESSION_SIZE)
		return RING_SESSION_VARIABLE " names no recording";
	trace_rt_process = find_process(colon + 1);
	if (trace_rt_process != NULL)
		return NULL;

	int fd = open_session(session);

	if (fd < 0)
		return failure_reason();

	const char *reason = start_process(fd, session);

	close(fd);
	return reason;
}

static void
forget_thread(void)
{
	trace_rt_self = NULL;
}

const char *
trace_rt_try_attach(void)
{
	const char *session = secure_getenv(RING_SESSION_VARIABLE);
	const char *reason =
	    session != NULL ? join(session) : "the program is setuid, or has capabilities";

	if (reason != NULL)
		return reason;
	pthread_atfork(NULL, NULL, forget_thread);
	return ring_recorder_lives(trace_rt_arena()) ? NULL : "";
}

bool
trace_rt_attach(void)
{
	const char *session = getenv(RING_SESSION_VARIABLE);

	if (session == NULL || session[0] == '\0')
		return false;

	int saved_errno = errno;
	const char *reason = trace_rt_try_attach();

	if (reason != NULL && reason[0] != '\0')
		complain(": not recording: ", reason);
	errno = saved_errno;
	return reason == NULL;
}
