#include "base/temp_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

/* More than any tool has at once. One that finds no room is only not removed in an emergency. */
static const char *_Atomic names[512];
static atomic_bool are_abandoned;

static void
replace_name(const char *old, const char *new)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(names); i++) {
		if (atomic_compare_exchange_strong(&names[i], &(const char *){ old }, new))
			return;
	}
}

static uint64_t
random_number(void)
{
	struct timespec now;
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) == sizeof(number))
		return number;
	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
}

char *
trace_temp_name_new(const char *directory)
{
	char *name = trace_asprintf(".tracepipe-%016" PRIx64, random_number());
	char *path = trace_join_path(directory, name);

	free(name);
	replace_name(NULL, path);
	return path;
}

void
trace_temp_name_free(char *path)
{
	int cause = errno;

	if (path == NULL)
		return;
	unlink(path);
	replace_name(path, NULL);
	/* The thread that is ending the process may be reading it. */
	if (!are_abandoned)
		free(path);
	errno = cause;
}

void
trace_temp_names_abandon(void)
{
	are_abandoned = true;
	for (size_t i = 0; i < TRACE_COUNT_OF(names); i++) {
		const char *path = names[i];

		if (path != NULL)
			unlink(path);
	}
}
