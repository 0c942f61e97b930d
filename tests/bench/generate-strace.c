/*
 * Writes what `strace -f -ttt -T -o` would for a server of 16 threads, with a share of calls that
 * other threads interrupt. Usage: generate-strace LINES
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { THREADS = 16, FIRST_TID = 4000 };

static int64_t now_us = 1700000000000000;

static void
start_line(unsigned thread)
{
	printf("%-5u %" PRId64 ".%06" PRId64 " ", FIRST_TID + thread, now_us / 1000000,
	    now_us % 1000000);
}

static void
end_line(int64_t dur_us)
{
	printf(" <%" PRId64 ".%06" PRId64 ">\n", dur_us / 1000000, dur_us % 1000000);
}

static void
put_call(void)
{
	unsigned fd = 3 + random_below(40), size = random_below(9000);

	switch (random_below(8)) {
	case 0:
		printf(
		    "openat(AT_FDCWD, \"/srv/www/static/page-%u.html\", O_RDONLY|O_CLOEXEC) = %u",
		    size, fd);
		break;
	case 1:
		printf(
		    "newfstatat(AT_FDCWD, \"/srv/www/cache/%u\", 0x7ffd5c1e2a40, 0) = -1 ENOENT (No such file or directory)",
		    size);
		break;
	case 2:
		printf(
		    "mmap(NULL, %u, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = 0x7f3a5c%03x000",
		    size, size % 4096);
		break;
	case 3:
		printf("close(%u)                = 0", fd);
		break;
	case 4:
	case 5:
		printf("read(%u, \"GET /page-%u.html HTTP/1.1\\r\\nHost\"..., 16384) = %u", fd,
		    size, size);
		break;
	default:
		printf("write(%u, \"HTTP/1.1 200 OK\\r\\nContent-Length:\"..., %u) = %u", fd, size,
		    size);
	}
}

int
main(int argc, char *argv[])
{
	int64_t waits_since[THREADS] = { 0 };

	if (argc != 2) {
		(void)fputs("usage: generate-strace LINES\n", stderr);
		return 2;
	}
	for (int64_t left = strtoll(argv[1], NULL, 10); left > 0; left--) {
		unsigned thread = random_below(THREADS), dur_us = 5 + random_below(40);

		start_line(thread);
		if (waits_since[thread] != 0) {
			printf("<... futex resumed>) = 0");
			end_line(now_us - waits_since[thread]);
			waits_since[thread] = 0;
		} else if (random_below(8) == 0) {
			printf(
			    "futex(0x55d0c8a4%04x, FUTEX_WAIT_PRIVATE, 0, NULL <unfinished ...>\n",
			    thread * 64);
			waits_since[thread] = now_us;
		} else {
			put_call();
			end_line(dur_us);
		}
		now_us += dur_us + 10;
	}
	return fclose(stdout) == 0 ? 0 : 1;
}
