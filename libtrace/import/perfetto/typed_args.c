/*
 * The typed arguments that Chrome writes most, under the names that Perfetto's tables give them.
 * A trace describes its other types only at its end, too late for a reader that streams.
 */
#include "import/perfetto/reader.h"
#include "model/value.h"

enum kind { INT, UINT, BOOL, STRING, ENUM, LOCATION_IID, LOG_BODY_IID, HISTOGRAM_IID };

/* A list of these ends with a zero. */
struct member {
	uint32_t number;
	enum kind kind;
	const char *name;
	const char *const *values; /* of an enum, from 0 */
	size_t value_count;
};

#define MEMBERS(...) \
	(const struct member[]) \
	{ \
		__VA_ARGS__, \
		{ \
			0 \
		} \
	}
#define ENUM_OF(number, name, values) \
	{ \
		number, ENUM, name, values, TRACE_COUNT_OF(values) \
	}
#define PLAIN(number, kind, name) \
	{ \
		number, kind, name, NULL, 0 \
	}

static const char *const log_priorities[] = { "PRIO_UNSPECIFIED", "PRIO_UNUSED", "PRIO_VERBOSE",
	"PRIO_DEBUG", "PRIO_INFO", "PRIO_WARN", "PRIO_ERROR", "PRIO_FATAL" };

static const char *const delay_policies[] = { "FLEXIBLE_NO_SOONER", "FLEXIBLE_PREFER_EARLY",
	"PRECISE" };

static const char *const pool_priorities[] = { "PRIORITY_UNSPECIFIED", "PRIORITY_BEST_EFFORT",
	"PRIORITY_USER_VISIBLE", "PRIORITY_USER_BLOCKING" };

static const char *const pool_modes[] = { "EXECUTION_MODE_UNSPECIFIED", "EXECUTION_MODE_PARALLEL",
	"EXECUTION_MODE_SEQUENCED", "EXECUTION_MODE_SINGLE_THREAD", "EXECUTION_MODE_JOB" };

static const char *const pool_shutdowns[] = { "SHUTDOWN_BEHAVIOR_UNSPECIFIED",
	"SHUTDOWN_BEHAVIOR_CONTINUE_ON_SHUTDOWN", "SHUTDOWN_BEHAVIOR_SKIP_ON_SHUTDOWN",
	"SHUTDOWN_BEHAVIOR_BLOCK_SHUTDOWN" };

static const char *const queue_priorities[] = { "UNKNOWN", "CONTROL_PRIORITY", "HIGHEST_PRIORITY",
	"VERY_HIGH_PRIORITY", "HIGH_PRIORITY", "NORMAL_PRIORITY", "LOW_PRIORITY",
	"BEST_EFFORT_PRIORITY", "HIGH_PRIORITY_CONTINUATION", "NORMAL_PRIORITY_CONTINUATION",
	"LOW_PRIORITY_CONTINUATION", "EXTREMELY_HIGH_PRIORITY", "MEDIUM_PRIORITY",
	"LOWEST_PRIORITY", "IDLE_PRIORITY", "THROTTLED_PRIORITY" };

static const char *const queue_names[] = { "UNKNOWN_TQ", "DEFAULT_TQ",
	"TASK_ENVIRONMENT_DEFAULT_TQ", "TEST2_TQ", "TEST_TQ", "CONTROL_TQ", "SUBTHREAD_CONTROL_TQ",
	"SUBTHREAD_DEFAULT_TQ", "SUBTHREAD_INPUT_TQ", "UI_BEST_EFFORT_TQ", "UI_BOOTSTRAP_TQ",
	"UI_CONTROL_TQ", "UI_DEFAULT_TQ", "UI_NAVIGATION_NETWORK_RESPONSE_TQ",
	"UI_RUN_ALL_PENDING_TQ", "UI_SERVICE_WORKER_STORAGE_CONTROL_RESPONSE_TQ", "UI_THREAD_TQ",
	"UI_USER_BLOCKING_TQ", "UI_USER_INPUT_TQ", "UI_USER_VISIBLE_TQ", "IO_BEST_EFFORT_TQ",
	"IO_BOOTSTRAP_TQ", "IO_CONTROL_TQ", "IO_DEFAULT_TQ", "IO_NAVIGATION_NETWORK_RESPONSE_TQ",
	"IO_RUN_ALL_PENDING_TQ", "IO_SERVICE_WORKER_STORAGE_CONTROL_RESPONSE_TQ", "IO_THREAD_TQ",
	"IO_USER_BLOCKING_TQ", "IO_USER_INPUT_TQ", "IO_USER_VISIBLE_TQ", "COMPOSITOR_TQ",
	"DETACHED_TQ", "FRAME_DEFERRABLE_TQ", "FRAME_LOADING_CONTROL_TQ", "FRAME_LOADING_TQ",
	"FRAME_PAUSABLE_TQ", "FRAME_THROTTLEABLE_TQ", "FRAME_UNPAUSABLE_TQ", "IDLE_TQ", "INPUT_TQ",
	"IPC_TRACKING_FOR_CACHED_PAGES_TQ", "NON_WAKING_TQ", "OTHER_TQ", "V8_TQ",
	"WEB_SCHEDULING_TQ", "WORKER_IDLE_TQ", "WORKER_PAUSABLE_TQ", "WORKER_THREAD_INTERNAL_TQ",
	"WORKER_THROTTLEABLE_TQ", "WORKER_UNPAUSABLE_TQ", "WORKER_WEB_SCHEDULING_TQ",
	"UI_USER_BLOCKING_DEFERRABLE_TQ", "IO_USER_BLOCKING_DEFERRABLE_TQ",
	"UI_BEFORE_UNLOAD_BROWSER_RESPONSE_TQ", "IO_BEFORE_UNLOAD_BROWSER_RESPONSE_TQ",
	"V8_USER_VISIBLE_TQ", "V8_BEST_EFFORT_TQ", "NETWORK_SERVICE_THREAD_HIGH_TQ",
	"NETWORK_SERVICE_THREAD_DEFAULT_TQ", "UI_STARTUP_TQ", "IO_STARTUP_TQ",
	"NETWORK_SERVICE_THREAD_THROTTLED_TQ", "NETWORK_SERVICE_THREAD_IDLE_TQ",
	"NETWORK_SERVICE_THREAD_LOWEST_TQ", "NETWORK_SERVICE_THREAD_LOW_TQ",
	"NETWORK_SERVICE_THREAD_MEDIUM_TQ", "NETWORK_SERVICE_THREAD_HIGHEST_TQ" };

/* By their fields in TrackEvent. */
static const struct {
	uint32_t number;
	const char *name;
	const struct member *members;
} types[] = {
	{ 5, "task", MEMBERS(PLAIN(1, LOCATION_IID, "posted_from")) },
	{ 21, "log_message",
	    MEMBERS(PLAIN(1, LOCATION_IID, "source"), PLAIN(2, LOG_BODY_IID, "message"),
		ENUM_OF(3, "priority", log_priorities)) },
	{ 25, "chrome_user_event",
	    MEMBERS(PLAIN(1, STRING, "action"), PLAIN(2, UINT, "action_hash")) },
	{ 26, "chrome_keyed_service", MEMBERS(PLAIN(1, STRING, "name")) },
	{ 27, "chrome_legacy_ipc",
	    MEMBERS(PLAIN(1, INT, "message_class"), PLAIN(2, UINT, "message_line")) },
	{ 28, "chrome_histogram_sample",
	    MEMBERS(PLAIN(1, UINT, "name_hash"), PLAIN(2, STRING, "name"), PLAIN(3, INT, "sample"),
		PLAIN(4, HISTOGRAM_IID, "name")) },
	{ 29, "chrome_latency_info",
	    MEMBERS(PLAIN(1, INT, "trace_id"), PLAIN(2, INT, "step"),
		PLAIN(3, INT, "frame_tree_node_id"), PLAIN(5, BOOL, "is_coalesced"),
		PLAIN(6, INT, "gesture_scroll_id"), PLAIN(7, INT, "touch_id")) },
	{ 35, "chrome_message_pump",
	    MEMBERS(PLAIN(1, BOOL, "sent_messages_in_queue"),
		PLAIN(2, LOCATION_IID, "io_handler_location")) },
	{ 38, "chrome_mojo_event_info",
	    MEMBERS(PLAIN(1, STRING, "watcher_notify_interface_tag"), PLAIN(2, UINT, "ipc_hash"),
		PLAIN(3, STRING, "mojo_interface_tag"), PLAIN(5, BOOL, "is_reply"),
		PLAIN(6, UINT, "payload_size"), PLAIN(7, UINT, "data_num_bytes")) },
	{ 1002, "chrome_task_annotator",
	    MEMBERS(PLAIN(1, UINT, "ipc_hash"), PLAIN(2, UINT, "task_delay_us"),
		ENUM_OF(3, "delay_policy", delay_policies)) },
	{ 1029, "thread_pool_task",
	    MEMBERS(ENUM_OF(1, "task_priority", pool_priorities),
		ENUM_OF(2, "execution_mode", pool_modes), PLAIN(3, INT, "sequence_token"),
		ENUM_OF(4, "shutdown_behavior", pool_shutdowns)) },
	{ 1031, "renderer_main_thread_task_execution",
	    MEMBERS(PLAIN(1, INT, "task_type"), PLAIN(2, BOOL, "frame_visible"),
		PLAIN(3, BOOL, "page_visible"), PLAIN(4, INT, "frame_type"),
		PLAIN(5, BOOL, "is_ad_frame")) },
	{ 1040, "sequence_manager_task",
	    MEMBERS(
		ENUM_OF(1, "priority", queue_priorities), ENUM_OF(2, "queue_name", queue_names)) },
	{ 1061, "view_class_name", MEMBERS(PLAIN(1, STRING, "name")) },
	{ 1071, "current_task",
	    MEMBERS(PLAIN(1, UINT, "event_offset_from_task_start_time_us"),
		PLAIN(2, UINT, "task_start_time_us"), PLAIN(3, UINT, "task_queueing_time_us"),
		PLAIN(4, UINT, "task_queued_time_us")) },
};

static const struct member *const location_members = MEMBERS(
    PLAIN(LOCATION_FILE, STRING, "file_name"), PLAIN(LOCATION_FUNCTION, STRING, "function_name"),
    PLAIN(LOCATION_LINE, UINT, "line_number"));

static void
put_word(struct trace_buf *args, const char *word)
{
	trace_value_put_valid(args, TRACE_VALUE_STRING, trace_str_of(word));
}

static void put_message(
    struct reader *, const struct sequence *, const struct member *, struct trace_str);

static void
put_member(struct reader *reader, const struct sequence *sequence, const struct member *member,
    struct trace_proto_field field)
{
	struct trace_buf *args = &reader->args;

	put_word(args, member->name);
	if (member->kind == LOCATION_IID)
		put_message(reader, sequence, location_members,
		    trace_perfetto_interned(reader, sequence, INTERNED_LOCATION, field.value));
	else if (member->kind == LOG_BODY_IID || member->kind == HISTOGRAM_IID)
		trace_value_put_string(args,
		    trace_perfetto_interned(reader, sequence,
			member->kind == LOG_BODY_IID ? INTERNED_LOG_BODY : INTERNED_HISTOGRAM_NAME,
			field.value));
	else if (member->kind == STRING)
		trace_value_put_string(args, field.bytes);
	else if (member->kind == ENUM && field.value < member->value_count)
		put_word(args, member->values[field.value]);
	else if (member->kind == BOOL)
		put_bool(args, field.value);
	else if (member->kind == UINT)
		put_unsigned(args, field.value);
	else
		trace_value_put_int(args, (int64_t)field.value);
	check_size(reader, args);
}

static void
put_message(struct reader *reader, const struct sequence *sequence, const struct member *members,
    struct trace_str bytes)
{
	struct trace_cursor message = trace_cursor_of(bytes);
	struct trace_proto_field field;

	trace_value_put_tag(&reader->args, TRACE_VALUE_OBJECT);
	while (next_field(reader, &message, &field)) {
		const struct member *member = members;

		while (member->number != 0 && member->number != field.number)
			member++;
		if (member->number != 0)
			put_member(reader, sequence, member, field);
		else if (members != location_members)
			count_one(reader, TRACE_COUNT_UNKNOWN_ARGS);
	}
	trace_value_put_tag(&reader->args, TRACE_VALUE_CLOSE);
}

void
trace_perfetto_source_arg(
    struct reader *reader, const struct sequence *sequence, struct trace_str location)
{
	trace_value_put_string(&reader->args, TRACE_STR("source"));
	put_message(reader, sequence, location_members, location);
}

void
trace_perfetto_typed_arg(
    struct reader *reader, const struct sequence *sequence, struct trace_proto_field field)
{
	for (size_t i = 0; i < TRACE_COUNT_OF(types); i++) {
		if (types[i].number == field.number) {
			put_word(&reader->args, types[i].name);
			put_message(reader, sequence, types[i].members, field.bytes);
			return;
		}
	}
	/* The numbers that come here are times, which are read elsewhere. */
	if (field.bytes.bytes != NULL)
		count_one(reader, TRACE_COUNT_UNKNOWN_ARGS);
}
