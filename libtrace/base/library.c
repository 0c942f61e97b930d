#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"

/* The library stays loaded until the program ends. */
static const char *
load(const struct trace_library *library)
{
	void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
	char *pointer = library->functions;

	if (handle == NULL)
		return trace_strdup(dlerror());
	for (const char *name = library->function_names; *name != '\0'; name += strlen(name) + 1) {
		void *function = dlsym(handle, name);

		if (function == NULL)
			return trace_strdup(dlerror());
		pointer = mempcpy(pointer, (const void *)&function, sizeof(function));
	}
	return NULL;
}

const char *
trace_library_load(struct trace_library *library)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!library->was_tried)
		library->fault = load(library);
	library->was_tried = true;
	pthread_mutex_unlock(&lock);
	return library->fault;
}
