/*
 * The keys that Perfetto's args table gives to an event's arguments. Those from JSON start with
 * "args.", debug annotations start with "debug.", and typed arguments have no prefix. The model
 * keeps them all in one object, so a track event lists its typed ones in an extra member.
 */
#ifndef TRACE_MODEL_ARG_KEYS_H
#define TRACE_MODEL_ARG_KEYS_H

#include "model/event.h"

/* That member. It is an object, so that the lists of a begin and its end merge. */
#define TRACE_TYPED_ARGS "typedArgs"

/* Adds the key of a top-level member of event->args to key. */
void trace_put_arg_key(
    struct trace_buf *key, const struct trace_event *event, struct trace_str member);

/* Equal for events that give the same keys to the same members. 0 if all start with "args.". */
uint64_t trace_arg_keys_hash(const struct trace_event *event);

#endif
