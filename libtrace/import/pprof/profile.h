/*
 * A profile's tables. Samples refer to locations, those to functions and mappings, and all of them
 * to strings. Any of these may come last, so nothing is looked up until the whole profile is read.
 */
#ifndef TRACE_IMPORT_PPROF_PROFILE_H
#define TRACE_IMPORT_PPROF_PROFILE_H

#include "base/map.h"
#include "base/protobuf.h"
#include "import/common/deferred.h"
#include "stream/import.h"
#include "stream/pprof_fields.h"

enum { PPROF_MAX_TYPES = 64 };

/* Members called name, unit and file are indexes of strings. */
struct pprof_type {
	uint64_t name, unit;
	bool has_negative_value;
};

/* A function, or a mapping, which has only a file. */
struct pprof_symbol {
	uint64_t name, file;
};

struct pprof_frame {
	uint64_t function_id;
	struct pprof_symbol symbol; /* once the profile is resolved */
	uint32_t line;
};

/* An address. It has several frames where calls were inlined, the innermost first. */
struct pprof_location {
	uint64_t id, mapping_id;
	uint64_t module; /* the string of its mapping's file, once the profile is resolved */
	uint32_t first_frame, frame_count;
	uint32_t dropped_frames; /* how many of the innermost frames drop_frames removes */
};

struct pprof_symbols {
	TRACE_ARRAY(struct pprof_symbol) all;
	struct trace_map indexes; /* by id */
};

/* All zeros is empty. */
struct pprof_profile {
	struct pprof_type types[PPROF_MAX_TYPES];
	size_t type_count;
	struct trace_deferred samples; /* each is its offset in the input, then its message */
	TRACE_ARRAY(struct pprof_location) locations;
	struct trace_map location_indexes; /* by id, where that is not the index plus one */
	TRACE_ARRAY(struct pprof_frame) frames;
	struct pprof_symbols functions, mappings;
	struct trace_buf text;
	TRACE_ARRAY(size_t) string_ends; /* in text */
	size_t stated_strings; /* once it is resolved; the names of libraries follow them */
	TRACE_ARRAY(uint64_t) comments;
	uint64_t drop_frames, keep_frames, default_type; /* strings */
	int64_t start_ns;                                /* on the wall clock; 0 if unknown */
	bool is_incomplete; /* it refers to a string or a function that it lacks */
};

/* Takes in a field of the Profile message. False if it is malformed. Samples are only checked. */
bool trace_pprof_add_field(struct pprof_profile *, const struct trace_proto_field *field);

/* The memory that its tables take. */
size_t trace_pprof_bytes(const struct pprof_profile *profile);

/* Gives each frame its name and file, once all fields are in. */
void trace_pprof_resolve(struct pprof_profile *profile);

/* For an index that was checked. */
struct trace_str trace_pprof_string(const struct pprof_profile *profile, uint64_t index);

/*
 * Zeroes an index from the input that leads to no text. An unknown one makes the profile
 * incomplete.
 */
void trace_pprof_check_string(struct pprof_profile *profile, uint64_t *index);

/* NULL for an unknown id. */
const struct pprof_location *trace_pprof_location(const struct pprof_profile *, uint64_t id);

/*
 * Reads the numbers in fields 0 to count - 1 of a message; an absent one is 0. False if malformed.
 */
bool trace_pprof_read_numbers(struct trace_str message, uint64_t *numbers, size_t count);

void trace_pprof_free(struct pprof_profile *profile);

#endif
