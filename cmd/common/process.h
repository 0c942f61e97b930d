/* How a tool's process starts, and how it ends when it cannot return from main(). */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

/* From now on a failed allocation gives a message and that status. Call it first. */
void cli_prepare_process(int failure_status);

/* Makes the signals that end a tool remove its temporary files first. */
void cli_clean_up_on_signals(void);

/*
 * Lets the tool run on after the next SIGINT, and only that one. It then prints the note, which
 * may be NULL and must last.
 */
void cli_outlast_first_interrupt(const char *note);

#endif
