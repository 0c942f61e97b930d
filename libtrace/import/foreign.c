#include "import/foreign.h"

#include "base/protobuf.h"
#include "base/text.h"
#include "import/common/json_value.h"
#include "import/common/scan.h"

enum { NEAR_BYTES = 4096 };

static bool
holds(struct trace_str text, const char *part)
{
	return memmem(text.bytes, text.len, part, strlen(part)) != NULL;
}

static bool
holds_early(struct trace_str head, const char *part)
{
	return holds((struct trace_str){ head.bytes, TRACE_MIN(head.len, NEAR_BYTES) }, part);
}

/* Takes the key and the length of a protobuf field that holds bytes, and gives that length. */
static bool
enter_field(struct trace_cursor *message, unsigned number, uint64_t *len)
{
	struct trace_cursor field = *message;

	if (trace_proto_varint(&field) != (number << 3 | TRACE_PROTO_BYTES))
		return false;
	*len = trace_proto_varint(&field);
	if (!field.failed)
		*message = field;
	return !field.failed;
}

/* A space starts with a plane, which has an id unless that is 0, and a name such as "/host:CPU". */
static bool
is_xplane(struct trace_str head)
{
	struct trace_cursor plane = trace_cursor_of(head);
	uint64_t len;

	if (!enter_field(&plane, 1, &len))
		return false;
	if (plane.at < plane.end && *plane.at == (1 << 3 | TRACE_PROTO_VARINT)) {
		plane.at++;
		trace_proto_varint(&plane);
	}
	if (!enter_field(&plane, 2, &len))
		return false;

	struct trace_str name = trace_cursor_bytes(&plane, len);

	return trace_glob_match("/*:*", name) || trace_str_is(name, "Task Environment") ||
	    trace_str_is(name, "Host Threads") || trace_str_is(name, "Host CPUs");
}

static bool
is_firefox(struct trace_str head)
{
	return trace_json_has_member(head, "meta") &&
	    (holds(head, "\"stackwalk\"") || holds(head, "\"preprocessedProfileVersion\"") ||
		holds(head, "\"markerSchema\"") || holds(head, "\"stackTable\""));
}

static bool
is_jfr(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("FLR\0"));
}

/* A marshalled dict whose keys are tuples of three. The top bit of a type marks a reference. */
static bool
is_cprofile(struct trace_str head)
{
	return head.len > 3 && (head.bytes[0] & 0x7f) == '{' &&
	    trace_is_one_of((char)(head.bytes[1] & 0x7f), "()") && head.bytes[2] == 3;
}

static bool
is_callgrind(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("# callgrind format")) ||
	    (holds_early(head, "\nfn=") &&
		(trace_str_starts_with(head, TRACE_STR("events: ")) ||
		    holds_early(head, "\nevents: ")));
}

static bool
is_go_trace(struct trace_str head)
{
	head.len = TRACE_MIN(head.len, 16);
	return trace_str_starts_with(head, TRACE_STR("go 1.")) &&
	    memmem(head.bytes, head.len, " trace", sizeof(" trace")) != NULL;
}

static bool
is_rocprof_database(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("SQLite format 3")) && holds(head, "rocpd_");
}

static bool
is_rocprof_text(struct trace_str head)
{
	return trace_json_has_member(head, "rocprofiler-sdk-tool") ||
	    (trace_str_starts_with(head, TRACE_STR("\"")) &&
		holds_early(head, "\"Correlation_Id\",\"Start_Timestamp\""));
}

static bool
is_v8_heap(struct trace_str head)
{
	return (trace_json_has_member(head, "head") && holds_early(head, "\"selfSize\"")) ||
	    (trace_json_has_member(head, "snapshot") && holds_early(head, "\"node_fields\""));
}

/* The forms from before pprof's protobuf. gperftools' CPU profile is made of 64-bit words. */
static bool
is_old_pprof(struct trace_str head)
{
	static const char *const starts[] = { "heap profile: ", "goroutine profile: total ",
		"threadcreate profile: total ", "--- contention", "--- mutex:", "--- heapz " };

	for (size_t i = 0; i < TRACE_COUNT_OF(starts); i++) {
		if (trace_str_starts_with(head, trace_str_of(starts[i])))
			return true;
	}
	return head.len >= 24 && trace_load(head.bytes, 8) == 0 &&
	    trace_load(head.bytes + 8, 8) == 3 && trace_load(head.bytes + 16, 8) == 0;
}

/* macOS adds one for each file that it archives, with "._" before the file's name. */
static bool
is_apple_double(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("\0\5\26\7"));
}

static bool
is_elf(struct trace_str head)
{
	return trace_str_starts_with(head, TRACE_STR("\177ELF"));
}

static const struct {
	bool (*recognise)(struct trace_str head);
	const char *description;
} foreign_formats[] = {
	{ is_xplane,
	    "it is an XPlane profile of JAX or TensorFlow; read the .trace.json.gz beside it" },
	{ is_firefox, "it is a profile for the Firefox Profiler, as Firefox and samply write" },
	{ is_jfr,
	    "it is a Java Flight Recorder (JFR) file; convert it with async-profiler's "
	    "jfrconv -o collapsed" },
	{ is_cprofile,
	    "it is a dump of Python's cProfile; convert it with flameprof --format=log" },
	{ is_callgrind, "it is a callgrind profile, which has callers but no stacks" },
	{ is_go_trace,
	    "it is a Go execution trace; go tool trace -pprof=sched makes a profile of it" },
	{ is_rocprof_database,
	    "it is a database of rocprofv3; convert it with rocpd convert --output-format pftrace" },
	{ is_rocprof_text, "it is a table of rocprofv3; record with --output-format pftrace" },
	{ is_v8_heap, "it is a V8 heap profile or snapshot; record a CPU profile instead" },
	{ is_old_pprof,
	    "it is a legacy profile for pprof; convert it with pprof -proto PROGRAM FILE" },
	{ is_apple_double, "it is macOS's metadata for another file" },
	{ is_elf, "it is a program or an object file; trace-record runs a program" },
};

const char *
trace_foreign_describe(struct trace_str head)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(foreign_formats); i++) {
		if (foreign_formats[i].recognise(head))
			return foreign_formats[i].description;
	}
	return NULL;
}
