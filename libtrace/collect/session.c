#include "collect/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/hash.h"

struct mapping {
	struct ring_cell *cells;
	size_t size;
};

static void *
map(const struct trace_session *session, size_t offset, size_t size)
{
	void *mapping =
	    mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, session->fd, (off_t)offset);

	if (mapping == MAP_FAILED)
		return NULL;
	madvise(mapping, size, MADV_DONTDUMP);
	return mapping;
}

/* Sealed, so that no program can shrink it under us. Only our user can open it. */
static int
make_arena(struct trace_session *session)
{
	char name[40];

	(void)snprintf(name, sizeof(name), "tracepipe-%016" PRIx64, ring_monotonic_ns());
	session->fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (session->fd < 0 || fchmod(session->fd, S_IRUSR | S_IWUSR) < 0 ||
	    ftruncate(session->fd, (off_t)ring_file_size()) < 0 ||
	    fcntl(session->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return -1;
	session->arena = map(session, 0, sizeof(*session->arena));
	if (session->arena == NULL)
		return -1;
	(void)snprintf(session->address, sizeof(session->address), "/proc/%d/fd/%d:%s", getpid(),
	    session->fd, name);
	return 0;
}

/* A robust mutex would do the same, but libc would follow pointers in memory that others write. */
static int
announce_life(struct trace_session *session, struct trace_diagnostics *diag)
{
	session->robust_head.list.next = &session->robust_entry;
	session->robust_entry.next = &session->robust_head.list;
	session->robust_head.futex_offset =
	    (long)((uintptr_t)&session->arena->recorder - (uintptr_t)&session->robust_entry);
	if (syscall(SYS_set_robust_list, &session->robust_head, sizeof(session->robust_head)) == 0)
		return 0;
	if (errno != ENOSYS)
		return -1;
	trace_note(diag,
	    "this looks like an emulator: a program may hang if the recorder is killed, "
	    "and mix its events with those of a child that it forks");
	return 0;
}

struct trace_session *
trace_session_new(bool use_counter, bool drop, struct trace_diagnostics *diag)
{
	struct trace_session *session = TRACE_NEW(struct trace_session);
	struct stat namespace;

	session->fd = -1;
	if (stat("/proc/self/ns/pid", &namespace) < 0) {
		trace_fail_errno(diag, "/proc must be mounted");
	} else if (make_arena(session) < 0 || announce_life(session, diag) < 0) {
		trace_fail_errno(diag,
		    "cannot make the rings, a sparse file of %zu MiB in memory (see ulimit -f)",
		    ring_file_size() >> 20);
	} else {
		session->settings =
		    (struct ring_settings){ RING_MAGIC, namespace.st_ino, use_counter, drop };
		trace_session_mend(session);
		return session;
	}
	trace_session_free(session);
	return NULL;
}

void
trace_session_stop(struct trace_session *session)
{
	ring_wake(&session->arena->recorder);
	ring_wake(&session->arena->leaving);
}

void
trace_session_free(struct trace_session *session)
{
	if (session == NULL)
		return;
	if (session->arena != NULL) {
		trace_session_stop(session);
		syscall(SYS_set_robust_list, NULL, sizeof(session->robust_head));
		munmap(session->arena, sizeof(*session->arena));
	}
	for (struct trace_map_slot *slot = NULL; (slot = trace_map_next(&session->rings, slot));) {
		struct mapping *mapping = slot->pointer;

		munmap(mapping->cells, mapping->size);
		free(mapping);
	}
	trace_map_free(&session->rings);
	if (session->fd >= 0)
		close(session->fd);
	free(session);
}

struct ring_cell *
trace_session_rings(struct trace_session *session, struct ring_place place)
{
	uint64_t key = trace_hash_mix(0, place.offset);
	struct mapping *mapping = trace_map_get(&session->rings, key);

	if (mapping == NULL) {
		struct ring_cell *cells = map(session, place.offset, place.size);

		if (cells == NULL)
			return NULL;
		mapping = trace_map_put(&session->rings, key)->pointer = TRACE_NEW(struct mapping);
		*mapping = (struct mapping){ cells, place.size };
	}
	return mapping->cells;
}

/* Each program holds a shared lock; see map_presence() in runtime/attach.c. */
bool
trace_session_close_to_programs(struct trace_session *session)
{
	return flock(session->fd, LOCK_EX | LOCK_NB) == 0;
}

bool
trace_session_has_programs(struct trace_session *session)
{
	if (!trace_session_close_to_programs(session))
		return true;
	flock(session->fd, LOCK_UN);
	return false;
}

bool
trace_session_mend(struct trace_session *session)
{
	struct ring_arena *arena = session->arena;
	uint32_t self = (uint32_t)gettid();

	if (memcmp(&arena->settings, &session->settings, sizeof(session->settings)) == 0 &&
	    atomic_load(&arena->recorder) == self)
		return false;
	arena->settings = session->settings;
	atomic_store(&arena->recorder, self);
	for (int kind = 0; kind < RING_COUNTS; kind++)
		atomic_store(&arena->counts[kind], 0);
	return true;
}
