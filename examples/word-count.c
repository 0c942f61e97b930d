/* An ordinary program to draw a flame graph of: it makes up words, sorts and counts them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 5000, LETTERS = 4 };

struct word {
	char letters[LETTERS + 1];
};

static struct word words[WORDS], spare[WORDS];

static char
next_letter(void)
{
	return (char)('a' + rand() % 8);
}

static void
make_words(void)
{
	for (size_t i = 0; i < WORDS; i++) {
		for (size_t j = 0; j < LETTERS; j++)
			words[i].letters[j] = next_letter();
	}
}

static int
compare_words(const struct word *a, const struct word *b)
{
	return strcmp(a->letters, b->letters);
}

static void
merge(struct word *run, size_t half, size_t count)
{
	for (size_t left = 0, right = half, i = 0; i < count; i++) {
		if (right == count || (left < half && compare_words(&run[left], &run[right]) <= 0))
			spare[i] = run[left++];
		else
			spare[i] = run[right++];
	}
	memcpy(run, spare, count * sizeof(*run));
}

static void
sort_words(struct word *run, size_t count)
{
	if (count < 2)
		return;
	sort_words(run, count / 2);
	sort_words(run + count / 2, count - count / 2);
	merge(run, count / 2, count);
}

static size_t
count_distinct(void)
{
	size_t distinct = 1;

	for (size_t i = 1; i < WORDS; i++)
		distinct += compare_words(&words[i - 1], &words[i]) != 0;
	return distinct;
}

int
main(int argc, char *argv[])
{
	size_t distinct = 0;

	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
		make_words();
		sort_words(words, WORDS);
		distinct = count_distinct();
	}
	printf("%zu distinct words\n", distinct);
	return 0;
}
