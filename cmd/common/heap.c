#include "common/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, WORKING_BYTES = 40 << 20, USUAL_TOP_PAD_BYTES = 128 << 10 };

/* Page faults were a fifth of a pipeline's time on a 20 MB trace. Any of this may fail harmlessly.
 */
void
cli_tune_heap(void)
{
	/* What one thread frees the next can use, and none of it goes back and forth to the kernel.
	 */
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 2 * WORKING_BYTES);

	/* Grow the heap once, and ask for huge pages beyond the little that a small trace needs. */
	char *start = sbrk(0);

	mallopt(M_TOP_PAD, WORKING_BYTES);
	void *volatile growth = malloc(HUGE_PAGE_BYTES);
	free(growth);
	mallopt(M_TOP_PAD, USUAL_TOP_PAD_BYTES);
	start += 2 * HUGE_PAGE_BYTES - (uintptr_t)start % HUGE_PAGE_BYTES;

	char *end = sbrk(0);

	if (end > start)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
