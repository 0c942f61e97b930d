#include "import/pprof/profile.h"

#include "base/hash.h"

bool
trace_pprof_read_numbers(struct trace_str message, uint64_t *numbers, size_t count)
{
	struct trace_cursor fields = trace_cursor_of(message);

	memset(numbers, 0, count * sizeof(*numbers));
	for (struct trace_proto_field field; trace_proto_next(&fields, &field);) {
		if (field.number < count)
			numbers[field.number] = field.value;
	}
	return !fields.failed;
}

static bool
add_type(struct pprof_profile *profile, struct trace_str message)
{
	uint64_t numbers[PPROF_TYPE_UNIT + 1];

	if (!trace_pprof_read_numbers(message, numbers, TRACE_COUNT_OF(numbers)))
		return false;
	if (profile->type_count < PPROF_MAX_TYPES) {
		profile->types[profile->type_count].name = numbers[PPROF_TYPE_NAME];
		profile->types[profile->type_count].unit = numbers[PPROF_TYPE_UNIT];
	}
	profile->type_count++;
	return true;
}

static bool
check_sample(struct pprof_profile *profile, struct trace_str message)
{
	struct trace_cursor fields = trace_cursor_of(message);
	size_t type = 0;

	for (struct trace_proto_field field; trace_proto_next(&fields, &field);) {
		uint64_t value;

		while (field.number == PPROF_SAMPLE_VALUES && type < PPROF_MAX_TYPES &&
		    trace_proto_next_number(&field, TRACE_PROTO_VARINT, &value))
			profile->types[type++].has_negative_value |= (int64_t)value < 0;
	}
	return !fields.failed;
}

static uint64_t
key_of(uint64_t id)
{
	return trace_hash_mix(0, id);
}

static void
add_symbol(struct pprof_symbols *symbols, uint64_t id, struct pprof_symbol symbol)
{
	trace_map_put(&symbols->indexes, key_of(id))->number = symbols->all.count;
	*TRACE_PUSH(symbols->all) = symbol;
}

static bool
add_mapping(struct pprof_profile *profile, struct trace_str message)
{
	uint64_t numbers[PPROF_MAPPING_FILE + 1];

	if (!trace_pprof_read_numbers(message, numbers, TRACE_COUNT_OF(numbers)))
		return false;
	add_symbol(&profile->mappings, numbers[PPROF_ID],
	    (struct pprof_symbol){ .file = numbers[PPROF_MAPPING_FILE] });
	return true;
}

static bool
add_function(struct pprof_profile *profile, struct trace_str message)
{
	uint64_t numbers[PPROF_FUNCTION_FILE + 1];

	if (!trace_pprof_read_numbers(message, numbers, TRACE_COUNT_OF(numbers)))
		return false;

	uint64_t name = numbers[PPROF_FUNCTION_NAME];

	add_symbol(&profile->functions, numbers[PPROF_ID],
	    (struct pprof_symbol){ name != 0 ? name : numbers[PPROF_FUNCTION_SYSTEM_NAME],
		numbers[PPROF_FUNCTION_FILE] });
	return true;
}

static bool
add_frame(struct pprof_profile *profile, struct trace_str line_message)
{
	uint64_t numbers[PPROF_LINE_NUMBER + 1];
	bool is_valid = trace_pprof_read_numbers(line_message, numbers, TRACE_COUNT_OF(numbers));
	uint64_t line = numbers[PPROF_LINE_NUMBER];

	*TRACE_PUSH(profile->frames) =
	    (struct pprof_frame){ .function_id = numbers[PPROF_LINE_FUNCTION],
		    .line = line <= UINT32_MAX ? (uint32_t)line : 0 };
	return is_valid;
}

static bool
add_location(struct pprof_profile *profile, struct trace_str message)
{
	struct pprof_location location = { .first_frame = (uint32_t)profile->frames.count };
	struct trace_cursor fields = trace_cursor_of(message);

	for (struct trace_proto_field field; trace_proto_next(&fields, &field);) {
		if (field.number == PPROF_ID)
			location.id = field.value;
		else if (field.number == PPROF_LOCATION_MAPPING)
			location.mapping_id = field.value;
		else if (field.number == PPROF_LOCATION_LINE && !add_frame(profile, field.bytes))
			return false;
	}
	/* An address that was never symbolised has no line, and is one frame of no function. */
	if (profile->frames.count == location.first_frame)
		add_frame(profile, TRACE_NO_STR);
	location.frame_count = (uint32_t)profile->frames.count - location.first_frame;
	if (location.id != profile->locations.count + 1)
		trace_map_put(&profile->location_indexes, key_of(location.id))->number =
		    profile->locations.count;
	*TRACE_PUSH(profile->locations) = location;
	return !fields.failed;
}

/* Ends the string whose bytes were put last in the text, and gives its index. */
static uint64_t
end_string(struct pprof_profile *profile)
{
	*TRACE_PUSH(profile->string_ends) = profile->text.len;
	return profile->string_ends.count - 1;
}

static void
add_comments(struct pprof_profile *profile, struct trace_proto_field field)
{
	for (uint64_t index; trace_proto_next_number(&field, TRACE_PROTO_VARINT, &index);)
		*TRACE_PUSH(profile->comments) = index;
}

bool
trace_pprof_add_field(struct pprof_profile *profile, const struct trace_proto_field *field)
{
	if (field->number <= PPROF_STRING && field->wire != TRACE_PROTO_BYTES)
		return false;
	switch (field->number) {
	case PPROF_SAMPLE_TYPE:
		return add_type(profile, field->bytes);
	case PPROF_SAMPLE:
		return check_sample(profile, field->bytes);
	case PPROF_MAPPING:
		return add_mapping(profile, field->bytes);
	case PPROF_LOCATION:
		return add_location(profile, field->bytes);
	case PPROF_FUNCTION:
		return add_function(profile, field->bytes);
	case PPROF_STRING:
		trace_buf_put_str(&profile->text, field->bytes);
		/* The format demands that the first string is empty. */
		return end_string(profile) > 0 || field->bytes.len == 0;
	case PPROF_DROP_FRAMES:
		profile->drop_frames = field->value;
		break;
	case PPROF_KEEP_FRAMES:
		profile->keep_frames = field->value;
		break;
	case PPROF_TIME_NANOS:
		profile->start_ns = (int64_t)field->value;
		break;
	case PPROF_COMMENT:
		add_comments(profile, *field);
		break;
	case PPROF_DEFAULT_SAMPLE_TYPE:
		profile->default_type = field->value;
		break;
	default:
		break;
	}
	return true;
}

size_t
trace_pprof_bytes(const struct pprof_profile *profile)
{
	size_t slots = profile->location_indexes.capacity + profile->functions.indexes.capacity +
	    profile->mappings.indexes.capacity;

	return profile->text.len + slots * sizeof(struct trace_map_slot) +
	    (profile->string_ends.count + profile->comments.count) * sizeof(uint64_t) +
	    profile->locations.count * sizeof(struct pprof_location) +
	    profile->frames.count * sizeof(struct pprof_frame) +
	    (profile->functions.all.count + profile->mappings.all.count) *
	    sizeof(struct pprof_symbol);
}

struct trace_str
trace_pprof_string(const struct pprof_profile *profile, uint64_t index)
{
	const char *text = trace_buf_str(&profile->text).bytes;
	const size_t *ends = profile->string_ends.items;

	return index != 0 ? trace_str_between(text + ends[index - 1], text + ends[index])
			  : TRACE_STR("");
}

void
trace_pprof_check_string(struct pprof_profile *profile, uint64_t *index)
{
	profile->is_incomplete |= *index >= profile->stated_strings;
	if (*index >= profile->stated_strings || trace_pprof_string(profile, *index).len == 0)
		*index = 0;
}

static struct pprof_symbol
symbol_of(const struct pprof_symbols *symbols, uint64_t id)
{
	const struct trace_map_slot *slot = trace_map_find(&symbols->indexes, key_of(id));

	return slot != NULL ? symbols->all.items[slot->number] : (struct pprof_symbol){ 0 };
}

/* Adds the string "[library]", which stands for the unnamed functions of that file. */
static uint64_t
add_library_name(struct pprof_profile *profile, uint64_t file, struct trace_buf *scratch)
{
	struct trace_str path = trace_pprof_string(profile, file), base = TRACE_STR("unknown");

	while (trace_str_split(&path, '/', &base))
		continue;

	/* The kernel's own mappings, such as "[vdso]", have their brackets already. */
	bool is_bare = !trace_str_starts_with(base, TRACE_STR("["));

	scratch->len = 0;
	trace_buf_printf(scratch, is_bare ? "[%.*s]" : "%.*s", TRACE_STR_PRINT(base));
	trace_buf_put_str(&profile->text, trace_buf_str(scratch));
	return end_string(profile);
}

static void
check_symbols(struct pprof_profile *profile, struct pprof_symbols *symbols)
{
	for (size_t i = 0; i < symbols->all.count; i++) {
		trace_pprof_check_string(profile, &symbols->all.items[i].name);
		trace_pprof_check_string(profile, &symbols->all.items[i].file);
	}
}

static void
resolve_location(struct pprof_profile *profile, struct pprof_location *location, uint64_t unknown)
{
	/* pprof accepts a mapping id that leads nowhere, and some profilers write one. */
	struct pprof_symbol mapping = symbol_of(&profile->mappings, location->mapping_id);

	location->module = mapping.file;
	for (uint32_t i = 0; i < location->frame_count; i++) {
		struct pprof_frame *frame = &profile->frames.items[location->first_frame + i];

		profile->is_incomplete |= frame->function_id != 0 &&
		    trace_map_find(&profile->functions.indexes, key_of(frame->function_id)) == NULL;
		frame->symbol = symbol_of(&profile->functions, frame->function_id);
		if (frame->symbol.name == 0)
			frame->symbol.name = mapping.name != 0 ? mapping.name : unknown;
	}
}

void
trace_pprof_resolve(struct pprof_profile *profile)
{
	struct trace_buf scratch = { 0 };

	profile->stated_strings = profile->string_ends.count;
	for (size_t i = 0; i < profile->comments.count; i++)
		trace_pprof_check_string(profile, &profile->comments.items[i]);
	for (size_t i = 0; i < profile->type_count; i++) {
		trace_pprof_check_string(profile, &profile->types[i].name);
		trace_pprof_check_string(profile, &profile->types[i].unit);
	}
	trace_pprof_check_string(profile, &profile->drop_frames);
	trace_pprof_check_string(profile, &profile->keep_frames);
	trace_pprof_check_string(profile, &profile->default_type);
	check_symbols(profile, &profile->functions);
	check_symbols(profile, &profile->mappings);
	if (profile->string_ends.count == 0)
		end_string(profile);
	for (size_t i = 0; i < profile->mappings.all.count; i++) {
		struct pprof_symbol *mapping = &profile->mappings.all.items[i];

		mapping->name = add_library_name(profile, mapping->file, &scratch);
	}

	uint64_t unknown = add_library_name(profile, 0, &scratch);

	for (size_t i = 0; i < profile->locations.count; i++)
		resolve_location(profile, &profile->locations.items[i], unknown);
	trace_buf_free(&scratch);
}

const struct pprof_location *
trace_pprof_location(const struct pprof_profile *profile, uint64_t id)
{
	/* Most producers count from 1. Then no id need be read, which would miss the cache. */
	if (id - 1 < profile->locations.count &&
	    (profile->location_indexes.count == 0 || profile->locations.items[id - 1].id == id))
		return &profile->locations.items[id - 1];

	const struct trace_map_slot *slot = trace_map_find(&profile->location_indexes, key_of(id));

	return slot != NULL ? &profile->locations.items[slot->number] : NULL;
}

static void
free_symbols(struct pprof_symbols *symbols)
{
	free(symbols->all.items);
	trace_map_free(&symbols->indexes);
}

void
trace_pprof_free(struct pprof_profile *profile)
{
	trace_deferred_free(&profile->samples);
	free(profile->locations.items);
	trace_map_free(&profile->location_indexes);
	free(profile->frames.items);
	free_symbols(&profile->functions);
	free_symbols(&profile->mappings);
	trace_buf_free(&profile->text);
	free(profile->string_ends.items);
	free(profile->comments.items);
}
