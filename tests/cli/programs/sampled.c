/*
 * A program to sample, built without frame pointers. Usage: sampled WHAT
 * It measures its own waits, so that a busy machine changes both sides of a comparison alike.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile unsigned long sink;
static int pipe_fds[2];

static long
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void
stir(void)
{
	for (int i = 0; i < 100000; i++)
		sink = sink * 31 + 1; /* the hot line */
}

static KEPT void
burn(long ms)
{
	for (long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
	     read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
		stir();
}

static KEPT void
ask_time(void)
{
	for (int i = 0; i < 600000; i++)
		sink += (unsigned long)read_clock(CLOCK_MONOTONIC);
}

static KEPT void
on_signal(int number)
{
	burn(30);
	sink += (unsigned long)number;
}

static KEPT void
descend(int depth)
{
	volatile char frame[1024] = { 0 };

	if (depth > 0)
		descend(depth - 1);
	else
		burn(40);
	sink += (unsigned long)frame[0];
}

static void
print_time(const char *name, long start)
{
	printf("%s %ld\n", name, read_clock(CLOCK_MONOTONIC) - start);
}

static KEPT void
nap(void)
{
	long start = read_clock(CLOCK_MONOTONIC);

	usleep(200000);
	print_time("nap", start);
}

static KEPT void
doze(void)
{
	long start = read_clock(CLOCK_MONOTONIC);

	for (int i = 0; i < 50; i++)
		usleep(2000);
	print_time("doze", start);
}

static void *
waiter(void *unused)
{
	long start = read_clock(CLOCK_MONOTONIC);

	nap();
	doze();
	burn(40);
	print_time("waiter", start);
	return unused;
}

static void *
worker(void *unused)
{
	burn(20);
	sink++;
	return unused;
}

static void *
sleeper(void *unused)
{
	char byte;

	sink += (unsigned long)read(pipe_fds[0], &byte, 1);
	return unused;
}

static void
run_thread(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	pthread_join(thread, NULL);
}

/* One thread never wakes, and new ones keep coming, until the file "stop" is there. */
static void
serve(void)
{
	pthread_t thread;

	if (pipe(pipe_fds) != 0)
		exit(1);
	pthread_create(&thread, NULL, sleeper, NULL);
	run_thread(worker);
	puts("ready");
	(void)fflush(stdout);
	for (int i = 0; i < 1000 && access("stop", F_OK) != 0; i++)
		run_thread(worker);
}

/* Runs code in anonymous memory, which calls burn() with a frame pointer, and names it at the end.
 */
static void
compile(void)
{
#ifdef __aarch64__
	static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd,
		0xd65f03c0 };
#else
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
#endif
	char *memory = mmap(
	    NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(memory, code, sizeof(code));
	__builtin___clear_cache(memory, memory + sizeof(code));
	((void (*)(long, void (*)(long)))memory)(50, burn);
	usleep(1200000);
	(void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	(void)fprintf(map, "%lx %zx compiled\n", (unsigned long)memory, sizeof(code));
	(void)fclose(map);
	puts(path);
}

int
main(int argc, char *argv[])
{
	char secret[] = "open sesame";
	const char *what = argc > 1 ? argv[1] : "";

	__asm__ volatile("" : : "r"(secret) : "memory");
	if (strcmp(what, "burn") == 0) {
		burn(60);
		ask_time();
		(void)signal(SIGUSR1, on_signal);
		(void)raise(SIGUSR1);
		run_thread(worker);
	} else if (strcmp(what, "deep") == 0) {
		descend(100);
	} else if (strcmp(what, "wait") == 0) {
		run_thread(waiter);
	} else if (strcmp(what, "serve") == 0) {
		serve();
	} else if (strcmp(what, "jit") == 0) {
		compile();
	}
	return 0;
}
