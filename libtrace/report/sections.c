#include "report/sections.h"

#include <inttypes.h>

#include "base/number.h"

enum {
	MAX_PERIODS = 16, /* of a series */
	/* A table by rank or step has a few rows for each, so it gets this many times the rows. */
	LONG_TABLE_FACTOR = 3,

	SAVED = TRACE_HAS_TREE | TRACE_HAS_STATISTICS,
	GPU = TRACE_HAS_GPU_WORK,
	GPU_STEPS = TRACE_HAS_GPU_WORK | TRACE_HAS_TRAINING_STEPS,
	CLANG = TRACE_HAS_COMPILER,
	SPANS = TRACE_HAS_SPANS,
};

#define SUMS "--columns count,total,mean,max -n {rows}"
#define LATENCIES "--columns count,total,p50,p90,p99,max"
#define GPU_WORK "trace-filter --where 'gpu=*'"
#define TEMPLATES "trace-filter --name InstantiateClass --name InstantiateFunction"
#define REQUESTS "trace-filter --type slice --max-depth 0"
#define CPU_SAMPLES "trace-filter -v --event off-cpu"
#define HOTTEST "trace-stat --type sample --simplify --sort self -n {rows}"
#define CALLERS "trace-stat --type sample --by name,parent --simplify --sort self -n {rows}"
#define OWNERS "trace-stat --by process,name --columns self,count --sort self -n {rows}"
#define PARALLELISM "trace-stat --busy --by type --interval {period} --columns concurrency,busy%"

static const char names_hint[] =
    "self is the time outside a slice's children, and total includes them.";
static const char hottest_hint[] =
    "self is the time in the function itself, and total includes what it calls.";
static const char callers_hint[] =
    "parent is the caller, and self is the function's own time in those calls.";
static const char parallelism_hint[] = "concurrency is how many ran at once, on average.";
static const char exposed_hint[] = "exposed is the time during which nothing was computed.";

static const char time_by_name[] = "trace-stat --type slice --simplify --sort self "
				   "--columns count,self,total,p50,p99,max -n {rows}";

/* The rule keeps the file name of each header, and drops every other frame. */
static const char include_chains[] =
    "trace-stat --by stack --rename '^Source.(.*[/\\])?(.*)|.*=\\2' "
    "--columns outermost,total -n {rows}";

/* Sections whose first commands are the same text share those stages. */
const struct trace_section trace_sections[] = {
	{ .title = "What the trace holds", .commands = { "trace-stat --info" } },

	/* Any trace. */
	{ .needs = TRACE_HAS_SLICES,
	    .unless = SPANS | CLANG,
	    .title = "Time by name",
	    .hint = names_hint,
	    .commands = { time_by_name } },
	/* Until they are linked, build steps and headers count the time of other slices again. */
	{ .needs = CLANG,
	    .title = "Time by name",
	    .hint = names_hint,
	    .commands = { "trace-link", time_by_name } },
	{ .needs = TRACE_HAS_SLICES,
	    .unless = SPANS,
	    .title = "The longest slices",
	    .hint = "max is the duration, and ts the start in nanoseconds.",
	    .commands = { "trace-filter --longest {rows}",
		"trace-stat --by ts,{place},name --simplify --columns max --sort max" } },
	{ .needs = TRACE_HAS_COUNTERS,
	    .title = "Counters",
	    .commands = { "trace-stat --type counter --sort count -n {rows}" } },
	{ .needs = TRACE_HAS_INSTANTS,
	    .unless = TRACE_HAS_SLICES,
	    .title = "Instants by name",
	    .commands = { "trace-stat --type instant -n {rows}" } },
	{ .needs = TRACE_HAS_STATISTICS,
	    .title = "The saved statistics",
	    .commands = { "trace-stat -n {rows}" } },
	{ .needs = TRACE_HAS_TREE,
	    .title = "The hottest functions",
	    .hint = hottest_hint,
	    .commands = { "trace-stat --simplify --columns count,self,total --sort self -n {rows}" } },
	{ .needs = TRACE_HAS_TREE,
	    .unless = TRACE_HAS_STATISTICS,
	    .title = "Who calls them",
	    .hint = callers_hint,
	    .commands = { "trace-stat --by name,parent --simplify --columns self,total --sort self "
			  "-n {rows}" } },

	/* A build. */
	{ .needs = TRACE_HAS_BUILD_STEPS,
	    .title = "The longest build steps",
	    .commands = { "trace-filter --cat ninja", "trace-stat --columns total -n {rows}" } },
	{ .needs = TRACE_HAS_BUILD_STEPS,
	    .title = "Build steps over time",
	    .hint = parallelism_hint,
	    .commands = { "trace-filter --cat ninja", PARALLELISM } },
	{ .needs = CLANG | TRACE_HAS_MANY_INPUTS,
	    .unless = TRACE_HAS_BUILD_STEPS,
	    .title = "Compilers over time",
	    .hint = parallelism_hint,
	    .commands = { "trace-filter --name ExecuteCompiler", PARALLELISM } },
	{ .needs = CLANG,
	    .title = "Parsing and code generation",
	    .commands = { "trace-filter --name Frontend --name Backend",
		"trace-stat --columns total" } },
	{ .needs = CLANG | TRACE_HAS_MANY_INPUTS,
	    .title = "Files that took longest to parse",
	    .commands = { "trace-filter --name Frontend",
		"trace-stat --by input --columns total -n {rows}" } },
	{ .needs = CLANG | TRACE_HAS_MANY_INPUTS,
	    .title = "Files that took longest to generate code for",
	    .commands = { "trace-filter --name Backend",
		"trace-stat --by input --columns total -n {rows}" } },
	{ .needs = CLANG,
	    .title = "Headers",
	    .hint = "A header's time includes the headers that it includes.",
	    .commands = { "trace-filter --name Source", "trace-stat --by args.detail " SUMS } },
	{ .needs = CLANG,
	    .title = "Include chains",
	    .hint =
		"Each header includes the next. outermost counts the inclusions, and total is the last header's time.",
	    /* trace-critical gives each header the time of all within it that the filters removed.
	     */
	    .commands = { "trace-filter --name Source", "trace-critical",
		"trace-callgraph --root none --name-by name,args.detail", include_chains } },
	{ .needs = CLANG,
	    .title = "Templates",
	    .commands = { TEMPLATES, "trace-stat --by args.detail " SUMS } },
	{ .needs = CLANG,
	    .title = "Families of templates",
	    .commands = { TEMPLATES, "trace-stat --by args.detail --simplify " SUMS } },
	{ .needs = CLANG,
	    .title = "Functions that took longest to compile",
	    .commands = { "trace-filter --name OptFunction",
		"trace-stat --by args.detail --simplify " SUMS } },

	/* Work on GPUs. */
	{ .needs = GPU,
	    .title = "GPU: busy and idle time",
	    .hint =
		"idle is the rest of the trace, and gaps the part of it between the first work and the last.",
	    .commands = { GPU_WORK,
		"trace-stat --busy --by {gpu} --sort {rank} --columns busy,gaps,idle,busy%" } },
	{ .needs = GPU,
	    .title = "GPU: compute, communication and copies",
	    .hint = exposed_hint,
	    .commands = { GPU_WORK,
		"trace-stat --by {gpu},gpu --sort {rank} --overlap gpu=compute "
		"--columns busy,exposed,overlap% -n {many}" } },
	{ .needs = GPU_STEPS,
	    .title = "GPU: busy and idle time of each step",
	    .hint = "Work belongs to the step that launched it.",
	    .commands = { "trace-link", GPU_WORK,
		"trace-stat --busy --by step,{gpu} --sort step --columns busy,gaps -n {many}" } },
	{ .needs = GPU_STEPS,
	    .title = "GPU: compute, communication and copies of each step",
	    .hint = exposed_hint,
	    .commands = { "trace-link", GPU_WORK,
		"trace-stat --by step,{gpu},gpu --sort step --overlap gpu=compute "
		"--columns busy,exposed -n {many}" } },
	{ .needs = GPU,
	    .title = "Was the host late?",
	    .hint =
		"host-late work started within 100 us of its launch: the GPU had been waiting for it.",
	    /* A delay of six digits or more, in nanoseconds, is at least 100 us. */
	    .commands = { "trace-link", GPU_WORK, "trace-filter --where 'delay=*'",
		"trace-stat --name-by delay --rename '......+=queued' --rename '^[0-9]+=host-late' "
		"--by {step,}{gpu},name --sort {step or rank} --columns count,total -n {many}" } },
	{ .needs = GPU,
	    .title = "GPU time by operator",
	    .commands = { "trace-link", GPU_WORK, "trace-stat --by ancestor.cpu_op " SUMS } },
	{ .needs = GPU | TRACE_HAS_MODULES,
	    .title = "GPU time by module",
	    .commands = { "trace-link", GPU_WORK,
		"trace-stat --by 'ancestor.nn.Module*' --rename '_[0-9]+$=' " SUMS } },
	{ .needs = GPU,
	    .title = "GPU time by kernel",
	    .commands = { GPU_WORK, "trace-stat --simplify " SUMS } },
	{ .needs = GPU | TRACE_HAS_MANY_INPUTS,
	    .title = "The slowest rank",
	    .hint =
		"The first rank computes longest, and the others wait for it in their collectives.",
	    .commands = { "trace-filter --where gpu=compute",
		"trace-stat --busy --by {gpu} --columns busy -n {rows}" } },

	/* Spans. */
	{ .needs = SPANS,
	    .title = "Latency of all requests",
	    .commands = { REQUESTS, "trace-stat --by type " LATENCIES },
	    .gives_p99 = true },
	{ .needs = SPANS,
	    .title = "The longest requests",
	    .hint = "max is the duration, and id the trace id.",
	    .commands = { REQUESTS, "trace-filter --longest {rows}",
		"trace-stat --by id,process,name --columns max --sort max" } },
	{ .needs = SPANS,
	    .title = "Latency by service and operation",
	    .hint = "total leaves out the spans that are nested in another of their row.",
	    .commands = { "trace-stat --by process,name " LATENCIES " -n {rows}" } },
	{ .needs = SPANS,
	    .title = "Errors by service and operation",
	    .commands = { "trace-filter --type slice --arg error=true",
		"trace-stat --by process,name --columns count,p50,max --sort count -n {rows}" } },
	{ .needs = SPANS,
	    .title = "Time on the critical path",
	    .hint = "self is the time for which requests waited on that operation alone.",
	    .commands = { "trace-critical", OWNERS } },
	{ .needs = SPANS,
	    .title = "Time on the critical path of the slowest 1 % of the requests",
	    .commands = { "trace-critical",
		"trace-filter --max-depth 0 --min-dur {p99} --descendants", OWNERS } },

	/* Samples and the scheduler. */
	{ .needs = TRACE_HAS_SAMPLES,
	    .unless = TRACE_HAS_WAIT_SAMPLES,
	    .title = "The hottest functions",
	    .hint = hottest_hint,
	    .commands = { HOTTEST } },
	{ .needs = TRACE_HAS_SAMPLES,
	    .unless = TRACE_HAS_WAIT_SAMPLES,
	    .title = "Who calls them",
	    .hint = callers_hint,
	    .commands = { CALLERS } },
	{ .needs = TRACE_HAS_SAMPLES | TRACE_HAS_WAIT_SAMPLES,
	    .title = "The hottest functions",
	    .hint = "self is the time in the function itself. "
		    "finish_task_switch includes the cost of recording the waits.",
	    .commands = { CPU_SAMPLES, HOTTEST } },
	{ .needs = TRACE_HAS_SAMPLES | TRACE_HAS_WAIT_SAMPLES,
	    .title = "Who calls them",
	    .hint = callers_hint,
	    .commands = { CPU_SAMPLES, CALLERS } },
	{ .needs = TRACE_HAS_WAIT_SAMPLES,
	    .title = "Where threads waited",
	    .hint =
		"self is the time waited with that stack. A thread with nothing to do waits too.",
	    /* The rule drops the frames that nearly every wait has. */
	    .commands = { "trace-stat --event off-cpu --by thread,stack --simplify "
			  "--rename '^(_|entry_|do_sys|schedule).*=' --columns count,self --sort self -n {rows}" } },
	{ .needs = TRACE_HAS_SCHEDULER,
	    .title = "The states of each thread",
	    .hint = "A thread is runnable while it waits for a CPU.",
	    .commands = { "trace-stat --type state --by thread,name " SUMS } },
	{ .needs = TRACE_HAS_SCHEDULER,
	    .title = "Which threads ended the waits",
	    .commands = { "trace-filter --type state --name sleeping --name blocked --name waiting "
			  "--arg 'waker_name=*'",
		"trace-stat --by thread,name,args.waker_name " SUMS } },
};

const size_t trace_section_count = TRACE_COUNT_OF(trace_sections);

/* Call trees and statistics hold no times, so most tools refuse an input that has any. */
bool
trace_section_applies(const struct trace_section *section, unsigned traits)
{
	if ((traits & SAVED) != 0)
		traits &=
		    (traits & TRACE_HAS_STATISTICS) != 0 ? TRACE_HAS_STATISTICS : TRACE_HAS_TREE;
	return (section->needs & ~traits) == 0 && (section->unless & traits) == 0;
}

/* Exactly, in the largest unit that keeps it whole. */
static void
put_time(struct trace_buf *text, int64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; unit + 1 < TRACE_COUNT_OF(units) && ns % 1000 == 0; unit++)
		ns /= 1000;
	trace_buf_printf(text, "%" PRId64 "%s", ns, units[unit]);
}

/* The least of 1, 2, 5, 10, 20 and so on that cuts the trace into few enough periods. */
static int64_t
period_of(int64_t duration_ns)
{
	int64_t least = duration_ns / MAX_PERIODS + 1, power = 1;

	while (5 * power < least)
		power *= 10;
	return power >= least ? power : 2 * power >= least ? 2 * power : 5 * power;
}

/* Rounds down to three digits, so that a threshold is easy to read and loses nothing above it. */
static int64_t
three_digits_of(int64_t ns)
{
	int64_t power = 1;

	while (ns / power >= 1000)
		power *= 10;
	return ns / power * power;
}

/* The field that tells the ranks apart. In a single input that has no rank, each GPU is one. */
static const char *
rank_field(unsigned traits)
{
	if ((traits & TRACE_HAS_RANKS) != 0)
		return "rank";
	return (traits & TRACE_HAS_MANY_INPUTS) != 0 ? "input" : "process";
}

/* The fields that tell the GPUs apart. */
static void
put_gpu_fields(struct trace_buf *text, unsigned traits)
{
	trace_buf_puts(text, rank_field(traits));
	if ((traits & TRACE_HAS_GPUS_IN_ONE_INPUT) != 0 &&
	    strcmp(rank_field(traits), "process") != 0)
		trace_buf_puts(text, ",process");
}

static void
put_blank(struct trace_buf *text, struct trace_str name, const struct trace_section_blanks *blanks)
{
	bool has_steps = (blanks->traits & TRACE_HAS_TRAINING_STEPS) != 0;

	if (trace_str_is(name, "rows"))
		trace_buf_put_int(text, blanks->rows);
	else if (trace_str_is(name, "many"))
		trace_buf_put_int(text,
		    TRACE_MIN(blanks->rows, INT64_MAX / LONG_TABLE_FACTOR) * LONG_TABLE_FACTOR);
	else if (trace_str_is(name, "period"))
		put_time(text, period_of(blanks->duration_ns));
	else if (trace_str_is(name, "p99"))
		put_time(text, three_digits_of(blanks->p99_ns));
	else if (trace_str_is(name, "place"))
		trace_buf_puts(
		    text, (blanks->traits & TRACE_HAS_MANY_INPUTS) != 0 ? "input" : "thread");
	else if (trace_str_is(name, "rank"))
		trace_buf_puts(text, rank_field(blanks->traits));
	else if (trace_str_is(name, "gpu"))
		put_gpu_fields(text, blanks->traits);
	else if (trace_str_is(name, "step or rank"))
		trace_buf_puts(text, has_steps ? "step" : rank_field(blanks->traits));
	else if (trace_str_is(name, "step,"))
		trace_buf_puts(text, has_steps ? "step," : "");
}

char *
trace_section_fill(const char *command, const struct trace_section_blanks *blanks)
{
	struct trace_buf text = { 0 };
	struct trace_str rest = trace_str_of(command), piece;

	while (trace_str_split(&rest, '{', &piece)) {
		trace_buf_put_str(&text, piece);
		if (trace_str_split(&rest, '}', &piece))
			put_blank(&text, piece, blanks);
	}
	trace_buf_putc(&text, '\0');
	return text.bytes;
}
