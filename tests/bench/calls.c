/* A program that does little but call: seven million times. */
#include <stdio.h>

__attribute__((noinline)) static long
fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int
main(void)
{
	printf("%ld\n", fibonacci(32));
	return 0;
}
