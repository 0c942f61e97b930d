/* Every macro, in a file that is both C and C++. Prints how many arguments were evaluated. */
#include <stdio.h>
#include <tracepipe/trace.h>

static int evaluated;

static int
evaluate(int value)
{
	evaluated++;
	return value;
}

static void
finish(void)
{
	TRACE_END();
}

int
main(void)
{
	const char *path = "a.txt";
	const bool yes = true;

	TRACE_THREAD_NAME("the thread");
	{
		TRACE_SCOPE(__func__);
		TRACE_DETAIL("%s:%d", path, evaluate(3));
		TRACE_ARG("int", 1);
		TRACE_ARG("big", UINT64_MAX);
		TRACE_ARG("real", 0.5);
		TRACE_ARG("text", path);
		TRACE_ARG("int", evaluate(-4));
		TRACE_SCOPE("verbose scope", .level = 2);
		TRACE_ARG("yes", yes);
		TRACE_BEGIN("verbose pair", .level = 3, .cat = "io");
		TRACE_BEGIN("send", .important = 1, .cat = "io", .level = 1);
		TRACE_END();
		finish();
	}
	TRACE_BEGIN("tail");
	TRACE_MARK("ready", .important = 1);
	TRACE_MARK("verbose mark", .level = 2);
	TRACE_COUNTER("queue", evaluate(7));
	TRACE_ASYNC_BEGIN("request", 9);
	TRACE_ASYNC_END("request", 9);
	TRACE_FLOW_OUT("job", UINT64_MAX, .cat = "pool");
	TRACE_FLOW_OUT("verbose flow", path, .level = 2);
	TRACE_FLOW_IN("job", UINT64_MAX, .cat = "pool");
	TRACE_END(.important = 1);
	printf("%d\n", evaluated);
	return 0;
}
