/*
 * The protobuf types by which typed arguments are decoded. Perfetto's own are in the .txt files of
 * this folder. A trace carries descriptors for the rest.
 *
 * In those files, words are set apart by white space, and # starts a comment.
 *
 *	Name { FIELD... }	a message of the package perfetto.protos
 *
 * A FIELD is [NUMBER=]name[:type][*]. Its number follows the one before, and starts at 1. A star
 * makes it repeated. The type is a word of scalar_names[] in schema.c, or a message's Name. With no
 * type, { FIELD... } after it makes it a message, and ( NAME... ) an enum that counts from 0.
 * Otherwise it is a signed integer or a string, as the data says.
 */
#ifndef TRACE_IMPORT_PERFETTO_SCHEMA_H
#define TRACE_IMPORT_PERFETTO_SCHEMA_H

#include "base/map.h"
#include "model/event.h"

/* Up to SINT64, these are the numbers of FieldDescriptorProto.Type. */
enum proto_type {
	PROTO_INTEGER_OR_STRING,
	PROTO_DOUBLE,
	PROTO_FLOAT,
	PROTO_INT64,
	PROTO_UINT64,
	PROTO_INT32,
	PROTO_FIXED64,
	PROTO_FIXED32,
	PROTO_BOOL,
	PROTO_STRING,
	PROTO_GROUP,
	PROTO_MESSAGE,
	PROTO_BYTES,
	PROTO_UINT32,
	PROTO_ENUM,
	PROTO_SFIXED32,
	PROTO_SFIXED64,
	PROTO_SINT32,
	PROTO_SINT64,
	/* The id of something that the sequence has interned. */
	PROTO_LOCATION_IID,
	PROTO_ADDRESS_IID,
	PROTO_SYMBOL_IID,
	PROTO_LOG_BODY_IID,
	PROTO_HISTOGRAM_IID,
	PROTO_CORRELATION_IID,
	PROTO_TYPES
};

/* A field of a message, or a value of an enum. */
struct proto_member {
	struct trace_str name; /* valid UTF-8 */
	uint64_t type_key;     /* of the message or enum that it holds */
	enum proto_type type;
	bool is_repeated;
};

/* All zeros is empty. A later definition of a member replaces an earlier one. */
struct proto_schema {
	struct trace_map members;
	struct trace_map descriptor_hashes; /* of those added, since traces repeat them */
	struct trace_arena *arena;
	bool has_track_event_types, has_ftrace_types;
};

/* The key of a message or enum, from its full name with or without a leading dot. */
uint64_t trace_proto_type_key(struct trace_str name);

/* NULL if it is not known. */
static inline const struct proto_member *
trace_proto_member(const struct proto_schema *schema, uint64_t type_key, uint64_t number)
{
	return trace_map_get(&schema->members, trace_hash_mix(type_key, number));
}

/* Each adds its file's types, once. */
void trace_proto_add_track_event_types(struct proto_schema *schema);
void trace_proto_add_ftrace_types(struct proto_schema *schema);

/* Adds a FileDescriptorSet. False if it is malformed; what preceded the fault is kept. */
bool trace_proto_add_files(struct proto_schema *schema, struct trace_str files);

/* Adds a DescriptorProto as a field of another message, under the descriptor's own name. */
bool trace_proto_add_message_field(
    struct proto_schema *schema, uint64_t owner_key, uint32_t number, struct trace_str descriptor);

void trace_proto_schema_free(struct proto_schema *schema);

#endif
