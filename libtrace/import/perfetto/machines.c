/* The machines of a trace. Their pids and CPUs have nothing in common, so each is an input. */
#include <inttypes.h>

#include "import/common/scan.h"
#include "import/perfetto/args.h"

enum { SYSTEM_UTSNAME = 1 };
enum { UTS_NAME = 1, UTS_VERSION, UTS_RELEASE, UTS_MACHINE, UTS_FIELDS };
enum { KEY_TRACK = 0x3ac4 };
enum { MAX_MACHINES = 1 << 16 };

static struct machine *
new_machine(struct reader *reader, uint32_t id)
{
	struct machine *machine = TRACE_NEW(struct machine);
	struct trace_buf name = { 0 };

	machine->id = id;
	machine->input = (uint32_t)reader->machines.count;
	machine->complete_from = TRACE_NONE;
	if (id != 0)
		trace_buf_printf(&name, "%s, machine %" PRIu32, reader->import->name, id);
	machine->input_name = trace_perfetto_keep_text(reader, NULL, trace_buf_str(&name));
	trace_buf_free(&name);
	return *TRACE_PUSH(reader->machines) = machine;
}

void
trace_perfetto_enter_machine(struct reader *reader, uint32_t id)
{
	uint64_t key = trace_hash_mix(0, id);
	struct machine *machine = trace_map_get(&reader->machines_by_id, key);

	if (machine != NULL)
		reader->machine = machine;
	else if (reader->machines.count == MAX_MACHINES)
		exceed(reader, "a trace has more than the limit of 65536 machines");
	else
		reader->machine = trace_map_put(&reader->machines_by_id, key)->pointer =
		    new_machine(reader, id);
}

static const struct trace_track *
on_machine(struct reader *reader, const struct trace_track *track)
{
	if (track == NULL)
		return NULL;

	struct trace_builder *builder = &reader->builder;
	uint64_t key = trace_hash_mix(track->hash + KEY_TRACK, reader->machine->input);
	const struct trace_track *known = trace_map_get(&builder->objects, key);
	struct trace_track members = *track;

	if (known != NULL)
		return known;
	members.input = reader->machine->input;
	members.input_name = reader->machine->input_name;
	members.parent = on_machine(reader, track->parent);
	return trace_map_put(&builder->objects, key)->object =
		   trace_track_new(builder->batch->arena, &members);
}

void
trace_perfetto_put_on_machine(struct reader *reader)
{
	struct trace_batch *batch = reader->builder.batch;

	for (size_t i = reader->first_unplaced; i < batch->count; i++)
		batch->events[i].track = on_machine(reader, batch->events[i].track);
}

void
trace_perfetto_add_meta(
    struct reader *reader, enum trace_meta phase, const char *name, const struct trace_track *track)
{
	const struct trace_text *args = take_object(reader, &reader->args);

	if (args == NULL)
		return;

	struct trace_event *meta =
	    trace_builder_event(&reader->builder, TRACE_TYPE_META, TRACE_NONE);

	meta->phase = (char)phase;
	meta->track = track;
	meta->args = args;
	meta->label = trace_builder_label(
	    &reader->builder, &(struct trace_label_spec){ .name = trace_str_of(name) });
}

static void
load_utsname(
    struct reader *reader, struct trace_str system_info, struct trace_proto_field uts[UTS_FIELDS])
{
	struct trace_proto_field fields[SYSTEM_UTSNAME + 1];

	LOAD(reader, system_info, fields);
	trace_perfetto_load(reader, fields[SYSTEM_UTSNAME].bytes, uts, UTS_FIELDS);
}

void
trace_perfetto_survey_system(struct reader *reader, struct trace_str system_info)
{
	struct trace_proto_field uts[UTS_FIELDS];
	int32_t major, minor;

	load_utsname(reader, system_info, uts);

	struct trace_str release = uts[UTS_RELEASE].bytes;

	if (release.len > 0 && trace_scan_int(&release, &major) && trace_scan_char(&release, '.') &&
	    trace_scan_int(&release, &minor))
		reader->machine->has_new_kernel = major > 4 || (major == 4 && minor >= 14);
}

/* The host's goes into a top-level member, under the names of Perfetto's table `metadata`. */
void
trace_perfetto_system_info(struct reader *reader, struct trace_str system_info)
{
	struct trace_proto_field uts[UTS_FIELDS];
	struct trace_buf *args = &reader->args;

	trace_perfetto_survey_system(reader, system_info);
	load_utsname(reader, system_info, uts);
	open_object(args);
	put_text_member(args, "system_name", uts[UTS_NAME].bytes);
	put_text_member(args, "system_version", uts[UTS_VERSION].bytes);
	put_text_member(args, "system_release", uts[UTS_RELEASE].bytes);
	put_text_member(args, "system_machine", uts[UTS_MACHINE].bytes);
	if (reader->machine->id == 0)
		trace_perfetto_add_meta(
		    reader, TRACE_META_MEMBER, "perfetto", trace_blank_event()->track);
}

void
trace_perfetto_add_machine(struct reader *reader)
{
	open_object(&reader->args);
	if (reader->machine->id != 0)
		put_int_member(&reader->args, "machine_id", reader->machine->id);
	trace_perfetto_add_meta(
	    reader, TRACE_META_CHROME, "machine_info", trace_blank_event()->track);
}

void
trace_perfetto_free_machines(struct reader *reader)
{
	for (size_t i = 0; i < reader->machines.count; i++) {
		struct machine *machine = reader->machines.items[i];

		trace_perfetto_free_tasks(&machine->tasks);
		trace_map_free(&machine->cpu_times);
		trace_map_free(&machine->surveyed_cpus);
		free(machine);
	}
	free((void *)reader->machines.items);
	trace_map_free(&reader->machines_by_id);
}
