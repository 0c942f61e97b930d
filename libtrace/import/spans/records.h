/*
 * Parses JSON of a known shape, as it comes, into small records in protobuf's wire format. A
 * schema gives each key its field number. So one decoder serves both forms of OTLP, members may
 * come in any order, and a document of any size is never held whole.
 *
 * A string or a number becomes bytes that hold its text, and a boolean becomes a varint. An array
 * repeats its field. A null, and a key that the schema lacks, leave nothing.
 */
#ifndef TRACE_IMPORT_SPANS_RECORDS_H
#define TRACE_IMPORT_SPANS_RECORDS_H

#include "import/common/json_parser.h"
#include "import/spans/output.h"

/* The start of a format's own state. */
struct span_reader {
	struct span_output out;
};

struct record_field {
	const char *key; /* NULL ends the list; "" stands for any key, which becomes field 1 */
	size_t key_len;
	uint32_t number;
	const struct record_schema *schema; /* of an object; NULL for a scalar */
};

#define RECORD_FIELD(key, number, schema) \
	{ \
		key, sizeof(key) - 1, number, schema \
	}

struct record_schema {
	const struct record_field *fields;
	/*
	 * If set, it takes each such object as it ends, and the object is no part of its parent's
	 * record. `fault` is NULL, or says why the record is not whole.
	 */
	void (*take)(struct span_reader *, struct trace_str record, const char *fault);
};

#define RECORD_SCHEMA(name, take, ...) \
	static const struct record_field name##_fields[] = { __VA_ARGS__, { 0 } }; \
	static const struct record_schema name = { name##_fields, take }

/* Reports a record's fault, if it has one. An empty fault has been reported already. */
static inline bool
trace_record_is_whole(struct span_reader *reader, const char *fault)
{
	if (fault != NULL && *fault != '\0')
		trace_span_damage(&reader->out, TRACE_COUNT_INVALID_EVENTS, fault);
	return fault == NULL;
}

/* The schema of a field that keeps any JSON, as a typed value (model/value.h). */
extern const struct record_schema trace_record_any;

struct record_parser;

/* Parses documents of that schema one after another, or arrays of them. Borrows reader. */
struct record_parser *trace_record_parser_new(const struct record_schema *, struct span_reader *);
void trace_record_parser_free(struct record_parser *parser); /* accepts NULL */

/*
 * Parses text, which starts at that offset of the input. Gives text.len, or else the place of a
 * syntax error, which it has reported. It is then ready for a new document.
 */
size_t trace_record_parser_feed(struct record_parser *, struct trace_str text, uint64_t offset);

bool trace_record_parser_is_between_documents(const struct record_parser *parser);

/* Gives up the open document. Its open objects are taken, with an empty fault. */
void trace_record_parser_abandon(struct record_parser *parser);

#endif
