/* Finds the recorder's shared memory and maps it, leaving no descriptor open. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "runtime/runtime.h"

struct trace_rt_process *trace_rt_process;
_Thread_local struct trace_rt_thread *trace_rt_self __attribute__((tls_model("initial-exec")));

/* The process that another copy of the runtime set up, perhaps one since unloaded. */
static struct trace_rt_process *
find_process(const char *memfd_name)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct trace_rt_process *found = NULL;
	char line[256];

	if (maps == NULL)
		return NULL;
	while (found == NULL && fgets(line, sizeof(line), maps) != NULL) {
		if (strstr(line, memfd_name) != NULL && strstr(line, " rw-s 00000000 ") != NULL)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			found = (struct trace_rt_process *)strtoul(line, NULL, 16) - 1;
	}
	(void)fclose(maps);
	return found;
}

/* The recorder may be long dead and its pid reused, so look before opening. */
static bool
is_link_to(const char *path, const char *memfd_name)
{
	char target[128] = "";

	return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, memfd_name) != NULL;
}

/*
 * A lock lasts as long as any mapping of its file, so this page holds one from
 * now until exec or death, in forked children too. The recorder ends when none is held.
 */
static void *
map_presence(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *page = MAP_FAILED;

	if (fd < 0)
		return NULL;
	if (flock(fd, LOCK_SH | LOCK_NB) == 0)
		page = mmap(NULL, RING_PAGE, PROT_NONE, MAP_SHARED, fd, 0);
	close(fd);
	return page == MAP_FAILED ? NULL : page;
}

/* Rings stay inaccessible until they are claimed, or mlockall would fill them all. */
static struct trace_rt_process *
map_process(int fd)
{
	size_t shared = ring_offset(RING_SLOTS);
	size_t size = sizeof(struct trace_rt_process) + shared;
	char *base = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (base == MAP_FAILED)
		return NULL;
	char *arena = base + sizeof(struct trace_rt_process);
	if (mmap(arena, shared, PROT_NONE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED ||
	    mprotect(base, size - shared + ring_offset(0), PROT_READ | PROT_WRITE) != 0 ||
	    madvise(base + RING_PAGE, size - shared - RING_PAGE, MADV_WIPEONFORK) != 0) {
		munmap(base, size);
		return NULL;
	}
	madvise(arena, shared, MADV_DONTDUMP);
	return (struct trace_rt_process *)base;
}

static struct trace_rt_process *
new_process(const char *path)
{
	struct trace_rt_process *process = NULL;
	struct ring_settings settings;
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	if (pread(fd, &settings, sizeof(settings), 0) == sizeof(settings) &&
	    settings.magic == RING_MAGIC)
		process = map_process(fd);
	close(fd);
	if (process != NULL) {
		process->settings = settings;
		process->presence = map_presence(path);
		process->unforked = true;
	}
	return process;
}

static struct trace_rt_process *
join(const char *session)
{
	const char *colon = strchr(session, ':');
	char path[64] = "";

	if (colon == NULL || colon[1] == '\0' || (size_t)(colon - session) >= sizeof(path))
		return NULL;
	memcpy(path, session, (size_t)(colon - session));

	struct trace_rt_process *process = find_process(colon + 1);
	if (process == NULL && is_link_to(path, colon + 1))
		process = new_process(path);
	return process;
}

static void
forget_thread(void)
{
	trace_rt_self = NULL;
}

bool
trace_rt_attach(void)
{
	const char *session = secure_getenv(RING_SESSION_VARIABLE);
	int saved_errno = errno;

	if (session != NULL)
		trace_rt_process = join(session);
	if (trace_rt_process != NULL)
		pthread_atfork(NULL, NULL, forget_thread);
	errno = saved_errno;
	return trace_rt_process != NULL && ring_recorder_lives(trace_rt_arena());
}
