#ifndef CLI_HEAP_H
#define CLI_HEAP_H

/* Sets up malloc for batches that come and go by the thousand. Call it before any thread starts. */
void cli_tune_heap(void);

#endif
