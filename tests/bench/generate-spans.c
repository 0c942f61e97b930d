/*
 * Writes the requests of a shop of eight services, the same ones in each format. OTLP comes as a
 * collector writes it: in batches by service, children first. With a seed, the requests are messy.
 * Each span has a number of its own in the attribute "i".
 * Usage: generate-spans otlp|protobuf|jaeger|zipkin REQUESTS [SEED]
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/protobuf.h"
#include "random.h"

enum { SERVICES = 8, MAX_SPANS = 64, BATCH_SPANS = 512 };
enum { SERVER = 2, CONSUMER = 5 };

static const char *const services[SERVICES] = { "gateway", "cart", "search", "ads", "stock", "mail",
	"cache", "db" };

struct span {
	uint64_t request, id, parent_id;
	uint64_t linked_request, linked_id; /* of a span that this one has a link to, or 0 */
	int64_t start_us, dur_us;
	unsigned number, service, operation, kind;
	bool has_event, has_failed;
};

static struct span spans[MAX_SPANS];
static size_t span_count;
static bool is_messy;

static uint64_t
random_id(void)
{
	return ((uint64_t)random_below(1U << 31) << 32 | random_below(1U << 31)) + 1;
}

static bool
is_odd_one(unsigned in)
{
	return is_messy && random_below(in) == 0;
}

/* Adds the span after its descendants. */
static void
add_tree(struct span span, unsigned depth)
{
	static unsigned numbers;

	span.id = random_id();
	span.number = ++numbers;
	span.operation = random_below(4);
	span.has_event = is_odd_one(5);
	span.has_failed = random_below(50) == 0;
	for (unsigned left = depth < 4 ? 1 + random_below(3 - depth / 2) : 0;
	     left > 0 && span_count + 5 < MAX_SPANS; left--) {
		struct span child = { .request = span.request,
			.parent_id = is_odd_one(30) ? random_id() : span.id,
			.service = 1 + random_below(SERVICES - 1),
			.kind = is_odd_one(10) ? CONSUMER : SERVER };
		unsigned before = random_below((unsigned)span.dur_us / 2 + 1);

		child.start_us = span.start_us + before - (is_odd_one(15) ? 3 : 0);
		child.dur_us =
		    random_below((unsigned)span.dur_us - before + 1) + (is_odd_one(15) ? 5 : 0);
		add_tree(child, depth + 1 + random_below(2));
	}
	spans[span_count++] = span;
}

static void
make_request(int64_t index)
{
	struct span root = { .request = random_id(),
		.start_us = 1790000000000100 + index * (is_messy ? 3 : 900),
		.dur_us = is_messy ? random_below(40) : 2000 + random_below(20000),
		.kind = SERVER };

	if (span_count > 0 && is_odd_one(4)) {
		root.linked_request = spans[0].request;
		root.linked_id = spans[0].id;
	}
	span_count = 0;
	add_tree(root, 0);
	/* The root's id is used twice, or the root becomes the child of one of its descendants. */
	if (is_odd_one(20))
		spans[0].id = spans[span_count - 1].id;
	else if (is_odd_one(20))
		spans[span_count - 1].parent_id = spans[0].id;
}

#define TRACE_ID "%016" PRIx64 "%016" PRIx64
#define SPAN_ID "%016" PRIx64

static void
put_otlp_span(struct trace_buf *out, const struct span *span)
{
	trace_buf_printf(out, "%s{\"traceId\":\"" TRACE_ID "\",\"spanId\":\"" SPAN_ID "\"",
	    out->len > 0 ? "," : "", span->request, ~span->request, span->id);
	if (span->parent_id != 0)
		trace_buf_printf(out, ",\"parentSpanId\":\"" SPAN_ID "\"", span->parent_id);
	trace_buf_printf(out,
	    ",\"name\":\"%s/%u\",\"kind\":%u,\"startTimeUnixNano\":\"%" PRId64
	    "000\",\"endTimeUnixNano\":\"%" PRId64 "000\",\"attributes\":["
	    "{\"key\":\"http.request.method\",\"value\":{\"stringValue\":\"GET\"}},"
	    "{\"key\":\"i\",\"value\":{\"intValue\":\"%u\"}}],\"status\":{%s}",
	    services[span->service], span->operation, span->kind, span->start_us,
	    span->start_us + span->dur_us, span->number, span->has_failed ? "\"code\":2" : "");
	if (span->has_event)
		trace_buf_printf(out,
		    ",\"events\":[{\"timeUnixNano\":\"%" PRId64 "000\",\"name\":\"retry\"}]",
		    span->start_us + 1);
	if (span->linked_id != 0)
		trace_buf_printf(out,
		    ",\"links\":[{\"traceId\":\"" TRACE_ID "\",\"spanId\":\"" SPAN_ID "\"}]",
		    span->linked_request, ~span->linked_request, span->linked_id);
	trace_buf_putc(out, '}');
}

static void
put_ids(struct trace_buf *out, uint64_t request, uint64_t id)
{
	uint64_t words[] = { htobe64(request), htobe64(~request), htobe64(id) };

	trace_proto_put_bytes(out, 1, (struct trace_str){ (const char *)words, 16 });
	trace_proto_put_bytes(out, 2, (struct trace_str){ (const char *)&words[2], 8 });
}

/* The value is the number if text is NULL. */
static void
put_attribute(
    struct trace_buf *out, uint32_t field, const char *key, const char *text, unsigned number)
{
	size_t pair = trace_proto_open(out, field);

	trace_proto_put_bytes(out, 1, trace_str_of(key));

	size_t value = trace_proto_open(out, 2);

	if (text != NULL)
		trace_proto_put_bytes(out, 1, trace_str_of(text));
	else
		trace_proto_put_varint(out, 3, number);
	trace_proto_close(out, value);
	trace_proto_close(out, pair);
}

static void
put_protobuf_span(struct trace_buf *out, const struct span *span)
{
	size_t start = trace_proto_open(out, 2), inner;
	uint64_t parent_id = htobe64(span->parent_id);
	char name[32];

	(void)snprintf(name, sizeof(name), "%s/%u", services[span->service], span->operation);
	put_ids(out, span->request, span->id);
	if (parent_id != 0)
		trace_proto_put_bytes(out, 4, (struct trace_str){ (const char *)&parent_id, 8 });
	trace_proto_put_bytes(out, 5, trace_str_of(name));
	trace_proto_put_varint(out, 6, span->kind);
	trace_proto_put_fixed64(out, 7, (uint64_t)span->start_us * 1000);
	trace_proto_put_fixed64(out, 8, (uint64_t)(span->start_us + span->dur_us) * 1000);
	put_attribute(out, 9, "http.request.method", "GET", 0);
	put_attribute(out, 9, "i", NULL, span->number);
	if (span->has_event) {
		inner = trace_proto_open(out, 11);
		trace_proto_put_fixed64(out, 1, (uint64_t)(span->start_us + 1) * 1000);
		trace_proto_put_bytes(out, 2, TRACE_STR("retry"));
		trace_proto_close(out, inner);
	}
	if (span->linked_id != 0) {
		inner = trace_proto_open(out, 13);
		put_ids(out, span->linked_request, span->linked_id);
		trace_proto_close(out, inner);
	}
	if (span->has_failed)
		trace_proto_put_bytes(out, 15, TRACE_STR("\30\2"));
	trace_proto_close(out, start);
}

static void
write_batch(bool is_protobuf, unsigned service, struct trace_buf *batch)
{
	struct trace_buf message = { 0 };

	if (batch->len == 0)
		return;
	if (is_protobuf) {
		size_t group = trace_proto_open(&message, 1),
		       resource = trace_proto_open(&message, 1);

		put_attribute(&message, 1, "service.name", services[service], 0);
		trace_proto_close(&message, resource);
		trace_proto_put_bytes(&message, 2, trace_buf_str(batch));
		trace_proto_close(&message, group);
	} else {
		trace_buf_printf(&message,
		    "{\"resourceSpans\":[{\"resource\":{\"attributes\":[{\"key\":\"service.name\","
		    "\"value\":{\"stringValue\":\"%s\"}}]},\"scopeSpans\":[{\"scope\":{},\"spans\":[%.*s]}]}]}\n",
		    services[service], (int)batch->len, batch->bytes);
	}
	(void)fwrite(message.bytes, 1, message.len, stdout);
	trace_buf_free(&message);
	batch->len = 0;
}

static void
write_otlp(bool is_protobuf, int64_t requests)
{
	struct trace_buf batches[SERVICES] = { 0 };
	unsigned counts[SERVICES] = { 0 };

	for (int64_t i = 0; i < requests; i++) {
		make_request(i);
		for (const struct span *span = spans; span < spans + span_count; span++) {
			(is_protobuf ? put_protobuf_span : put_otlp_span)(
			    &batches[span->service], span);
			if (++counts[span->service] % (is_messy ? 20 : BATCH_SPANS) == 0)
				write_batch(is_protobuf, span->service, &batches[span->service]);
		}
	}
	for (unsigned service = 0; service < SERVICES; service++) {
		write_batch(is_protobuf, service, &batches[service]);
		trace_buf_free(&batches[service]);
	}
}

static void
write_jaeger_span(const struct span *span)
{
	printf("{\"traceID\":\"" TRACE_ID "\",\"spanID\":\"%" PRIx64
	       "\",\"operationName\":\"%s/%u\",\"startTime\":%" PRId64 ",\"duration\":%" PRId64
	       ",\"processID\":\"p%u\",\"references\":[",
	    span->request, ~span->request, span->id, services[span->service], span->operation,
	    span->start_us, span->dur_us, span->service);
	if (span->parent_id != 0)
		printf("{\"refType\":\"CHILD_OF\",\"traceID\":\"" TRACE_ID
		       "\",\"spanID\":\"%" PRIx64 "\"}",
		    span->request, ~span->request, span->parent_id);
	printf("],\"tags\":[{\"key\":\"span.kind\",\"type\":\"string\",\"value\":\"%s\"},"
	       "{\"key\":\"i\",\"type\":\"int64\",\"value\":%u}%s]}",
	    span->kind == SERVER ? "server" : "consumer", span->number,
	    span->has_failed ? ",{\"key\":\"error\",\"type\":\"bool\",\"value\":true}" : "");
}

static void
write_zipkin_span(const struct span *span)
{
	printf("{\"traceId\":\"" TRACE_ID "\",\"id\":\"" SPAN_ID "\",", span->request,
	    ~span->request, span->id);
	if (span->parent_id != 0)
		printf("\"parentId\":\"" SPAN_ID "\",", span->parent_id);
	printf("\"kind\":\"%s\",\"name\":\"%s/%u\",\"timestamp\":%" PRId64 ",\"duration\":%" PRId64
	       ",\"localEndpoint\":{\"serviceName\":\"%s\"},\"tags\":{\"i\":\"%u\"%s}}",
	    span->kind == SERVER ? "SERVER" : "CONSUMER", services[span->service], span->operation,
	    span->start_us, span->dur_us, services[span->service], span->number,
	    span->has_failed ? ",\"error\":\"\"" : "");
}

/* As their query services answer: one document, with a list of traces. */
static void
write_traces(bool is_jaeger, int64_t requests)
{
	printf(is_jaeger ? "{\"data\":[" : "[");
	for (int64_t i = 0; i < requests; i++) {
		make_request(i);
		printf("%s%s", i > 0 ? "," : "", is_jaeger ? "{\"spans\":[" : "[");
		for (size_t at = 0; at < span_count; at++) {
			(is_jaeger ? write_jaeger_span : write_zipkin_span)(&spans[at]);
			putchar(at + 1 < span_count ? ',' : ']');
		}
		for (unsigned service = 0; is_jaeger && service < SERVICES; service++)
			printf("%s\"p%u\":{\"serviceName\":\"%s\"}%s",
			    service == 0 ? ",\"processes\":{" : ",", service, services[service],
			    service == SERVICES - 1 ? "}}" : "");
	}
	puts(is_jaeger ? "]}" : "]");
}

int
main(int argc, char *argv[])
{
	const char *format = argc == 3 || argc == 4 ? argv[1] : "";

	is_messy = argc == 4;
	for (int64_t skips = is_messy ? strtoll(argv[3], NULL, 10) * 1000 : 0; skips > 0; skips--)
		random_below(1);
	if (strcmp(format, "otlp") == 0 || strcmp(format, "protobuf") == 0) {
		write_otlp(format[0] == 'p', strtoll(argv[2], NULL, 10));
	} else if (strcmp(format, "jaeger") == 0 || strcmp(format, "zipkin") == 0) {
		write_traces(format[0] == 'j', strtoll(argv[2], NULL, 10));
	} else {
		(void)fputs(
		    "usage: generate-spans otlp|protobuf|jaeger|zipkin REQUESTS [SEED]\n", stderr);
		return 2;
	}
	return fclose(stdout) == 0 ? 0 : 1;
}
