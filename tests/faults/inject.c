/*
 * A library to preload, which makes calls of the C library fail while a tool's main() runs:
 *
 *	FAULT=KIND FAULT_AT=N	the Nth call of that kind fails; see kind_names
 *	FAULT_FIRED=FILE	is made when it does, so that a sweep knows when it is through
 *	FAULT_QUIRKS=LIST	"short": reads and writes are cut short, and every other one is
 *				interrupted; "named": the file system has no O_TMPFILE
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

enum kind { NONE, ALLOC, READ, WRITE, THREAD, FILE_CALL, SIGNAL, KINDS };

/* A disk that is full stays so. "signal" is SIGTERM just after a write or file call. */
static const char *const kind_names[KINDS] = { "", "alloc", "read", "write", "thread", "file",
	"signal" };

static _Atomic enum kind armed;
static _Atomic unsigned long calls, transfers;
static unsigned long failing_call;
static const char *fired_path;
static bool cuts_short, lacks_unnamed_files;

/* The function that ours hides. */
#define REAL(name) \
	({ \
		static __typeof__(name) *_Atomic real; \
		if (real == NULL) \
			real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
		(__typeof__(name) *)real; \
	})

static bool
fails(enum kind kind, int cause)
{
	if (armed != kind)
		return false;

	unsigned long call = ++calls;

	if (kind == WRITE ? call < failing_call : call != failing_call)
		return false;
	syscall(SYS_close, syscall(SYS_openat, AT_FDCWD, fired_path, O_CREAT | O_WRONLY, 0600));
	errno = cause;
	return true;
}

static ssize_t
then_signal(ssize_t result)
{
	if (fails(SIGNAL, errno))
		kill(getpid(), SIGTERM);
	return result;
}

/* Whether a read or write fails; if not, it may have to move fewer bytes. */
static bool
transfer_fails(enum kind kind, int fd, size_t *len)
{
	if (fd == STDERR_FILENO)
		return false;
	if (!cuts_short)
		return fails(kind, kind == READ ? EIO : ENOSPC);

	unsigned long turn = transfers++;
	size_t most = 1 + turn % 7 + (turn > 1000 ? turn % 4093 : 0);

	*len = *len < most ? *len : most;
	errno = EINTR;
	return turn % 2 == 0;
}

void *
malloc(size_t bytes)
{
	return fails(ALLOC, ENOMEM) ? NULL : REAL(malloc)(bytes);
}

void *
calloc(size_t count, size_t size)
{
	return fails(ALLOC, ENOMEM) ? NULL : REAL(calloc)(count, size);
}

void *
realloc(void *old, size_t bytes)
{
	return fails(ALLOC, ENOMEM) ? NULL : REAL(realloc)(old, bytes);
}

/* glibc's regcomp() may free a block twice when it has no memory, so it is spared. */
int
regcomp(regex_t *regex, const char *pattern, int flags)
{
	enum kind kind = atomic_exchange(&armed, NONE);
	int error = REAL(regcomp)(regex, pattern, flags);

	armed = kind;
	return error;
}

ssize_t
read(int fd, void *bytes, size_t len)
{
	return transfer_fails(READ, fd, &len) ? -1 : REAL(read)(fd, bytes, len);
}

ssize_t
pread(int fd, void *bytes, size_t len, off_t at)
{
	return transfer_fails(READ, fd, &len) ? -1 : REAL(pread)(fd, bytes, len, at);
}

ssize_t
write(int fd, const void *bytes, size_t len)
{
	return transfer_fails(WRITE, fd, &len) ? -1 : then_signal(REAL(write)(fd, bytes, len));
}

ssize_t
pwrite(int fd, const void *bytes, size_t len, off_t at)
{
	return transfer_fails(WRITE, fd, &len) ? -1 : then_signal(REAL(pwrite)(fd, bytes, len, at));
}

ssize_t
sendfile(int to, int from, off_t *at, size_t len)
{
	return transfer_fails(WRITE, to, &len) ? -1
					       : then_signal(REAL(sendfile)(to, from, at, len));
}

int
pthread_create(pthread_t *thread, const pthread_attr_t *opts, void *(*run)(void *), void *context)
{
	return fails(THREAD, EAGAIN) ? EAGAIN : REAL(pthread_create)(thread, opts, run, context);
}

#define FILE_CALL_OF(call) (fails(FILE_CALL, EIO) ? -1 : (int)then_signal(call))

int
open(const char *path, int flags, ...)
{
	bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;

	va_start(rest, flags);
	mode_t mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if (is_unnamed && lacks_unnamed_files) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return FILE_CALL_OF(REAL(open)(path, flags, mode));
}

int
linkat(int from_directory, const char *from, int to_directory, const char *to, int flags)
{
	return FILE_CALL_OF(REAL(linkat)(from_directory, from, to_directory, to, flags));
}

int
rename(const char *from, const char *to)
{
	return FILE_CALL_OF(REAL(rename)(from, to));
}

/* The names that libraries built for large files use. */
__typeof__(pread64) pread64 __attribute__((alias("pread")));
__typeof__(pwrite64) pwrite64 __attribute__((alias("pwrite")));

typedef int main_function(int argc, char *argv[], char *environment[]);

static main_function *tool_main;

static const char *
setting(const char *name)
{
	const char *value = getenv(name);

	return value != NULL ? value : "";
}

static void
disarm(void)
{
	armed = NONE;
	cuts_short = false;
}

/* What runs before and after main(), such as a sanitizer, is spared; so are the tool's children. */
static int
run_with_faults(int argc, char *argv[], char *environment[])
{
	unsetenv("LD_PRELOAD");
	pthread_atfork(NULL, NULL, disarm);
	failing_call = strtoul(setting("FAULT_AT"), NULL, 10);
	fired_path = setting("FAULT_FIRED");
	cuts_short = strstr(setting("FAULT_QUIRKS"), "short") != NULL;
	lacks_unnamed_files = strstr(setting("FAULT_QUIRKS"), "named") != NULL;
	for (enum kind kind = NONE; kind < KINDS; kind++) {
		if (strcmp(setting("FAULT"), kind_names[kind]) == 0)
			armed = kind;
	}

	int status = tool_main(argc, argv, environment);

	disarm();
	return status;
}

int
__libc_start_main(
    main_function *start, int argc, char *argv[], void *init, void *fini, void *unload, void *stack)
{
	tool_main = start;
	return REAL(__libc_start_main)(run_with_faults, argc, argv, init, fini, unload, stack);
}
