/* Names for files that must not outlive the process, even if it has to end at once. */
#ifndef TRACE_BASE_TEMP_NAME_H
#define TRACE_BASE_TEMP_NAME_H

/* A hidden, random path in the directory. No file is made. */
char *trace_temp_name_new(const char *directory);

/* Removes the file of that name, if there is one. Keeps errno. Accepts NULL. */
void trace_temp_name_free(char *path);

/* Removes all such files, just before the process ends. Safe in a signal handler. */
void trace_temp_names_abandon(void);

#endif
