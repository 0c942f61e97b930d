/* The program that record.bats traces. Its first argument picks what it does, the second how often.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <tracepipe/trace.h>
#include <unistd.h>

static long count;
static char **words;

static void
scopes(void)
{
	for (long i = 0; i < count; i++) {
		TRACE_SCOPE("outer");
		TRACE_SCOPE("inner");
	}
}

static void *
scopes_on_thread(void *unused)
{
	scopes();
	return unused;
}

static void
run_threads(int threads, void *(*run)(void *))
{
	pthread_t ids[64];

	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, run, NULL);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

static void
crowd(void)
{
	run_threads(64, scopes_on_thread);
}

static void
churn(void)
{
	long rounds = count / 4;

	count = 1;
	for (long i = 0; i < rounds; i++)
		run_threads(4, scopes_on_thread);
}

static void
forks(void)
{
	TRACE_SCOPE("parent");
	for (long i = 0; i < count; i++) {
		if (fork() == 0) {
			TRACE_MARK("child");
			return;
		}
		wait(NULL);
	}
}

static void
replace(void)
{
	TRACE_SCOPE("before");
	execv(words[0], (char *[]){ words[0], "scopes", "1", NULL });
}

static void
die(void)
{
	scopes();
	TRACE_SCOPE("doomed");
	TRACE_ARG("signal", words[3]);
	(void)raise((int)strtol(words[3], NULL, 10));
	_exit(7);
}

static long long
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Each mark lies between two readings of the clock, which its scope carries. */
static void
clock_readings(void)
{
	for (long i = 0; i < count; i++) {
		long long before = now_ns();
		TRACE_SCOPE("reading");
		TRACE_ARG("after", now_ns());
		TRACE_ARG("before", before);
		usleep(1000);
	}
}

static volatile sig_atomic_t signals;
static sigjmp_buf escape;

static void
trace_in_handler(int number)
{
	TRACE_SCOPE("handler");
	TRACE_ARG("number", number);
	signals++;
}

static void
escape_from_handler(int number)
{
	signals++;
	siglongjmp(escape, number);
}

static void
start_timer(void (*handler)(int), long microseconds)
{
	(void)signal(SIGALRM, handler);
	setitimer(
	    ITIMER_REAL, &(struct itimerval){ { 0, microseconds }, { 0, microseconds } }, NULL);
}

static void
interrupted(void)
{
	start_timer(trace_in_handler, 100);
	scopes();
	start_timer(SIG_IGN, 0);
	printf("%d\n", signals);
}

static void
jumps(void)
{
	if (sigsetjmp(escape, 1) == 0)
		start_timer(escape_from_handler, 200);
	while (signals < 20)
		TRACE_MARK("spin");
	start_timer(SIG_IGN, 0);
	scopes();
}

static void
keeps_errno(void)
{
	for (long i = 0; i < count; i++) {
		errno = EDOM;
		TRACE_SCOPE("scope");
		TRACE_DETAIL("%ld", i);
		if (errno != EDOM)
			exit(1);
	}
}

static void
mixed_lengths(void)
{
	TRACE_SCOPE("long");
	TRACE_MARK("kept");
	for (long i = 0; i < count; i++) {
		TRACE_SCOPE("short");
		TRACE_MARK("dropped");
		TRACE_COUNTER("counter", i);
	}
	usleep(250000);
}

/* Uses `count` milliseconds of CPU time. */
__attribute__((noinline)) static void
burn(void)
{
	TRACE_SCOPE("burning");
	while (clock() < count * (CLOCKS_PER_SEC / 1000)) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

static void
long_detail(void)
{
	TRACE_SCOPE("scope");
	TRACE_DETAIL("%0*d", (int)count, 0);
}

/* Stays inside a scope until standard input ends, and then goes on as `scopes`. */
static void
pause_inside(void)
{
	TRACE_SCOPE("waiting");
	TRACE_BEGIN("early");
	TRACE_END();
	while (getchar() != EOF)
		;
	scopes();
	puts("done");
}

static void
plugins(void)
{
	TRACE_SCOPE("host");
	for (char **path = words + 3; *path != NULL; path++) {
		void *plugin = dlopen(*path, RTLD_NOW);

		((void (*)(void))dlsym(plugin, "run"))();
		dlclose(plugin);
	}
}

static void
count_signal(__attribute__((unused)) int number)
{
	signals++;
}

/* Makes the file "up", and prints how many times SIGUSR1 then comes within 0.15 s of the first. */
static void
count_signals(void)
{
	(void)signal(SIGUSR1, count_signal);
	if (count != 0)
		setpgid(0, 0);
	close(creat("up", 0600));
	while (signals == 0)
		usleep(1000);
	for (long long end = now_ns() + 150000000; now_ns() < end;)
		usleep(1000);
	printf("%d\n", signals);
}

/* Starts its threads once it can open no file, as in a sandbox. */
static void
confined(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
	run_threads(4, scopes_on_thread);
	_exit(0);
}

/* Records once it can map no more memory. */
static void
cramped(void)
{
	setrlimit(RLIMIT_AS, &(struct rlimit){ 0, 0 });
	scopes();
}

/* Fills every writable shared mapping with one byte. */
static void
scribble(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *rest;

	scopes();
	while (fgets(line, sizeof(line), maps) != NULL) {
		uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);

		if (strstr(line, "w-s") == NULL)
			continue;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		memset((void *)start, (int)strtol(words[3], NULL, 0), end - start);
	}
	(void)fclose(maps);
	usleep(60000);
	scopes();
}

int
main(int argc, char *argv[])
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "scopes", scopes }, { "crowd", crowd }, { "churn", churn },
		{ "forks", forks }, { "replace", replace }, { "die", die },
		{ "clock", clock_readings }, { "interrupted", interrupted }, { "jumps", jumps },
		{ "errno", keeps_errno }, { "lengths", mixed_lengths }, { "detail", long_detail },
		{ "pause", pause_inside }, { "plugins", plugins }, { "scribble", scribble },
		{ "burn", burn }, { "signals", count_signals }, { "confined", confined },
		{ "cramped", cramped } };

	words = argv;
	for (size_t i = 0; argc > 2 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			count = strtol(argv[2], NULL, 10);
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
