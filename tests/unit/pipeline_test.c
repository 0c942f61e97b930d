/* The public library, through its own header alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tracepipe/pipeline.h>
#include <unistd.h>

#include "unit.h"

#define NAME "{'ph':'M','name':'thread_name','pid':1,'args':{'name':'main'}}"
#define INNER "{'ph':'X','name':'inner','pid':1,'ts':2,'dur':1,'args':{'k':[1]}}"
#define OUTER "{'ph':'X','name':'outer','pid':1,'ts':1,'dur':9}"
#define LATER "{'ph':'X','name':'later','pid':1,'ts':4,'dur':1}"
#define TRACE "[" LATER "," OUTER "," INNER "," NAME "]"

struct probe {
	struct tracepipe_pipeline *pipeline;
	struct tracepipe_field *field;
	char seen[256], told[1024];
};

static void
append(char *text, size_t size, const char *word)
{
	size_t len = strlen(text);

	(void)snprintf(text + len, size - len, "%s;", word);
}

static void
hear(void *context, const char *message)
{
	struct probe *probe = context;

	append(probe->told, sizeof(probe->told), message);
}

static size_t
look(void *context, struct trace_event *events, size_t count)
{
	struct probe *probe = context;

	for (size_t i = 0; i < count; i++) {
		const char *text = tracepipe_get(probe->field, &events[i]);

		ck_assert_int_ne(events[i].type, TRACE_TYPE_CONTROL);
		if (events[i].type == TRACE_TYPE_SLICE)
			append(probe->seen, sizeof(probe->seen), text != NULL ? text : "-");
	}
	return count;
}

static size_t
keep_children(void *context, struct trace_event *events, size_t count)
{
	size_t kept = 0;

	(void)context;
	for (size_t i = 0; i < count; i++) {
		if (events[i].depth > 0)
			events[kept++] = events[i];
	}
	return kept;
}

static size_t
annotate(void *context, struct trace_event *events, size_t count)
{
	const struct probe *probe = context;

	for (size_t i = 0; i < count; i++) {
		tracepipe_set_string(probe->pipeline, &events[i], "k", "v");
		tracepipe_set_number(probe->pipeline, &events[i], "n", 0.5);
	}
	return count;
}

static size_t
give_up(void *context, struct trace_event *events, size_t count)
{
	(void)events;
	tracepipe_fail(((struct probe *)context)->pipeline, "no\033way");
	return count;
}

static size_t
overcount(void *context, struct trace_event *events, size_t count)
{
	(void)context;
	(void)events;
	return count + 1;
}

/* After the stage, if any, look() notes the field of each slice. */
static const struct {
	const char *name, *trace, *field;
	unsigned needs;
	enum tracepipe_status status;
	tracepipe_stage *stage;
	const char *seen, *told;
} cases[] = {
	{ "as they come", TRACE, "name", 0, TRACEPIPE_OK, NULL, "later;outer;inner;", "" },
	{ "sorted", TRACE, "name", TRACEPIPE_SORTED, TRACEPIPE_OK, NULL, "outer;inner;later;", "" },
	{ "sliced", TRACE, "self", TRACEPIPE_SLICED, TRACEPIPE_OK, NULL, "1000;1000;7000;", "" },
	{ "names", TRACE, "thread", 0, TRACEPIPE_OK, NULL, "main;main;main;", "" },
	{ "absent", TRACE, "args.k", 0, TRACEPIPE_OK, NULL, "-;-;[1];", "" },
	{ "drop", TRACE, "stack", TRACEPIPE_SLICED, TRACEPIPE_OK, keep_children,
	    "outer;inner;outer;later;", "" },
	{ "set", "[" INNER "]", "args", 0, TRACEPIPE_OK, annotate, "{\"k\":\"v\",\"n\":0.5};", "" },
	{ "repair", "[{'ph':'B','name':'a','ts':1}]", "name", TRACEPIPE_SLICED, TRACEPIPE_OK, NULL,
	    "a;", "1 " },
	{ "cut", "[" OUTER ",{'ph", "name", 0, TRACEPIPE_DAMAGED, NULL, "outer;", "/dev/fd/" },
	{ "typo", TRACE, "nmae", 0, TRACEPIPE_FAILED, NULL, "", "did you mean \"name\"" },
	{ "list", TRACE, "ts,dur", 0, TRACEPIPE_FAILED, NULL, "", "more than one field" },
	{ "two orders", TRACE, "ts", TRACEPIPE_SORTED | TRACEPIPE_SLICED, TRACEPIPE_FAILED, NULL,
	    "", "not both" },
	{ "failure", TRACE, "ts", 0, TRACEPIPE_FAILED, give_up, "", "no\\x1bway;" },
	{ "overcount", TRACE, "ts", 0, TRACEPIPE_FAILED, overcount, "", "more events" },
};

/* The path of a file that holds the text, with " for each '. */
static char *
file_of(const char *text)
{
	static char path[32];
	int fd = memfd_create("trace", 0);

	for (; *text != '\0'; text++)
		ck_assert_int_eq(write(fd, *text == '\'' ? "\"" : text, 1), 1);
	(void)snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	return path;
}

START_TEST(runs_stages)
{
	char *path = file_of(cases[_i].trace);
	struct probe probe = { .pipeline = tracepipe_new(&path, 1) };

	tracepipe_listen(probe.pipeline, hear, &probe);
	probe.field = tracepipe_field(probe.pipeline, cases[_i].field);
	if (cases[_i].stage != NULL)
		tracepipe_add_stage(probe.pipeline, cases[_i].needs, cases[_i].stage, &probe);
	tracepipe_add_stage(probe.pipeline, cases[_i].needs, look, &probe);
	ck_assert_msg(tracepipe_run(probe.pipeline) == cases[_i].status, "%s: status, told %s",
	    cases[_i].name, probe.told);
	ck_assert_msg(
	    strcmp(probe.seen, cases[_i].seen) == 0, "%s: saw %s", cases[_i].name, probe.seen);
	ck_assert_msg(strstr(probe.told, cases[_i].told) != NULL &&
		(probe.told[0] == '\0') == (cases[_i].told[0] == '\0'),
	    "%s: told %s", cases[_i].name, probe.told);
	tracepipe_free(probe.pipeline);
}
END_TEST

static enum tracepipe_status
convert(char *from, const char *to, const char *format)
{
	struct tracepipe_pipeline *pipeline = tracepipe_new(&from, 1);

	tracepipe_set_output(pipeline, to, format);

	enum tracepipe_status status = tracepipe_run(pipeline);

	ck_assert_int_eq(tracepipe_run(pipeline), TRACEPIPE_FAILED);
	tracepipe_free(pipeline);
	return status;
}

START_TEST(writes_whole_files)
{
	char path[] = "/tmp/tracepipe-XXXXXX", text[256] = "";

	ck_assert_int_eq(close(mkstemp(path)), 0);
	ck_assert_int_eq(convert(file_of(TRACE), path, NULL), TRACEPIPE_OK);
	ck_assert_int_eq(convert(path, path, "no such format"), TRACEPIPE_FAILED);
	ck_assert_int_eq(convert(path, path, "folded"), TRACEPIPE_OK);

	FILE *file = fopen(path, "r");

	ck_assert_uint_gt(fread(text, 1, sizeof(text) - 1, file), 0);
	(void)fclose(file);
	unlink(path);
	ck_assert_str_eq(text, "main;outer 7000\nmain;outer;inner 1000\nmain;outer;later 1000\n");
}
END_TEST

void
add_tests(TCase *tests)
{
	ADD_TABLE_TEST(tests, runs_stages, cases);
	tcase_add_test(tests, writes_whole_files);
}
