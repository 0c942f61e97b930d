/*
 * A client and a pool of server threads, traced with every kind of event.
 *
 *	cc -pthread client-server.c -ltracepipe
 *	trace-record -- ./a.out 100 | trace-stat
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <tracepipe/trace.h>
#include <unistd.h>

enum { WORKERS = 2, WINDOW = 4 };

struct message {
	long id;
	unsigned long number; /* in a request the input, in a reply the answer */
};

static int client_socket, server_socket;

static void
send_message(int to, struct message message)
{
	TRACE_BEGIN("send", .cat = "io", .level = 2);
	if (write(to, &message, sizeof(message)) != sizeof(message)) {
		perror("write");
		exit(1);
	}
	TRACE_END(.important = 1);
}

static bool
receive_message(int from, struct message *message)
{
	TRACE_SCOPE("receive", .cat = "io", .level = 2);

	return read(from, message, sizeof(*message)) == sizeof(*message);
}

static unsigned long
count_primes(unsigned long below)
{
	TRACE_SCOPE("count primes");
	TRACE_ARG("below", below);
	unsigned long count = 0;

	for (unsigned long number = 2; number < below; number++) {
		unsigned long divisor = 2;

		while (divisor * divisor <= number && number % divisor != 0)
			divisor++;
		count += divisor * divisor > number;
	}
	return count;
}

static void *
serve(void *name)
{
	struct message message;

	TRACE_THREAD_NAME(name);
	TRACE_MARK("ready", .important = 1);
	while (receive_message(server_socket, &message)) {
		TRACE_SCOPE("handle", .cat = "server");
		TRACE_FLOW_IN("queued request", message.id);
		TRACE_DETAIL("request %ld", message.id);
		message.number = count_primes(message.number);
		send_message(server_socket, message);
	}
	return NULL;
}

/* The socket is the server's queue. A flow joins this scope to the one that takes the request. */
static void
submit(long id)
{
	TRACE_SCOPE("submit", .cat = "client");
	TRACE_ASYNC_BEGIN("request", id);
	TRACE_FLOW_OUT("queued request", id);
	send_message(client_socket, (struct message){ id, 1000 * (unsigned long)(1 + id % 10) });
}

/* Keeps up to WINDOW requests in flight, and gives the sum of the answers. */
static unsigned long
ask(long requests)
{
	TRACE_SCOPE("ask", .cat = "client");
	unsigned long sum = 0;
	struct message reply;

	for (long sent = 0, answered = 0; answered < requests;) {
		if (sent < requests && sent - answered < WINDOW) {
			submit(sent++);
		} else if (receive_message(client_socket, &reply)) {
			TRACE_ASYNC_END("request", reply.id);
			sum += reply.number;
			answered++;
		}
		TRACE_COUNTER("in flight", sent - answered);
	}
	return sum;
}

int
main(int argc, char *argv[])
{
	static char names[WORKERS][16] = { "worker 1", "worker 2" };
	long requests = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
	pthread_t workers[WORKERS];
	int sockets[2];

	TRACE_THREAD_NAME("client");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0) {
		perror("socketpair");
		return 1;
	}
	client_socket = sockets[0];
	server_socket = sockets[1];
	for (int i = 0; i < WORKERS; i++) {
		if (pthread_create(&workers[i], NULL, serve, names[i]) != 0)
			return 1;
	}
	printf("%ld requests found %lu primes\n", requests, ask(requests));
	close(client_socket);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
