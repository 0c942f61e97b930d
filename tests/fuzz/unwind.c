/*
 * The unwinder, on registers, a stack and call frame instructions that all come from the input.
 * The instructions are put into a small ELF file, since random bytes would seldom be one.
 */
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/symbols.h"
#include "symbols/unwind.h"

enum { FUNCTIONS = 4, FUNCTION_BYTES = 64, INSTRUCTION_BYTES = 24, CODE_START = 0x1000 };
enum { STACK_START = 0x8000, JIT_START = 0x2000, WORD = sizeof(uint64_t) };

#define SECTION_NAMES "\0.eh_frame\0.go.buildinfo\0.plt"

struct description {
	struct {
		uint32_t length, id;
		uint8_t version, augmentation[3], code_factor, data_factor, return_column,
		    data_length;
	} common;
	uint32_t length, common_distance;
	uint64_t start, size;
	uint8_t data_length, instructions[INSTRUCTION_BYTES - 1];
};

struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[5];
	struct description functions[FUNCTIONS];
	char names[sizeof(SECTION_NAMES)];
};

static void
describe_function(
    struct description *function, size_t index, uint8_t return_column, struct trace_str *rest)
{
	uint8_t is_signal;

	fuzz_take(rest, &is_signal, 1);
	*function = (struct description){ .common = { sizeof(function->common) - sizeof(uint32_t),
					      0, 1, "zS", 1, 0x78, return_column, 0 },
		.length = sizeof(*function) - offsetof(struct description, common_distance),
		.common_distance = offsetof(struct description, common_distance),
		.start = index * FUNCTION_BYTES,
		.size = FUNCTION_BYTES };
	/* Without the S, the fields move up by one, and the last byte is an empty instruction. */
	if (is_signal % 4 != 0)
		memmove(function->common.augmentation + 1, function->common.augmentation + 2, 5);
	fuzz_take(rest, function->instructions, sizeof(function->instructions));
	/* libdw makes room for any register that is named, up to 2 GB, so numbers stay below 2^14.
	 */
	for (size_t i = 1; i < sizeof(function->instructions); i++)
		function->instructions[i] &= (uint8_t) ~(function->instructions[i - 1] & 0x80);
}

static int
make_file(const struct trace_processor *processor, bool is_go, struct trace_str *rest)
{
	struct file file = {
		.header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		    .e_type = ET_DYN,
		    .e_machine = processor->machine,
		    .e_version = EV_CURRENT,
		    .e_phoff = offsetof(struct file, segment),
		    .e_shoff = offsetof(struct file, sections),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_phentsize = sizeof(Elf64_Phdr),
		    .e_phnum = 1,
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = 5,
		    .e_shstrndx = 1 },
		.segment = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = sizeof(file) },
		.sections = { [1] = { .sh_type = SHT_STRTAB,
				  .sh_offset = offsetof(struct file, names),
				  .sh_size = sizeof(file.names) },
		    { .sh_name = 1,
			.sh_type = SHT_PROGBITS,
			.sh_offset = offsetof(struct file, functions),
			.sh_size = sizeof(file.functions) },
		    { .sh_name = 11, .sh_type = SHT_PROGBITS, .sh_size = is_go },
		    { .sh_name = 25,
			.sh_type = SHT_PROGBITS,
			.sh_addr = FUNCTIONS * FUNCTION_BYTES,
			.sh_size = FUNCTION_BYTES } },
		.names = SECTION_NAMES
	};

	for (size_t i = 0; i < FUNCTIONS; i++)
		describe_function(&file.functions[i], i,
		    processor->machine == EM_AARCH64 ? processor->spare : processor->pc, rest);
	return fuzz_file_of((struct trace_str){ (const char *)&file, sizeof(file) });
}

/* Two bytes make a word, which mostly points at code or into the stack. */
static uint64_t
take_word(struct trace_str *rest)
{
	uint8_t bytes[2];

	fuzz_take(rest, bytes, sizeof(bytes));

	const uint64_t words[] = { CODE_START + 2 * bytes[1], STACK_START + WORD * bytes[1],
		JIT_START + bytes[1], (uint64_t)(int8_t)bytes[1] };

	return words[bytes[0] % TRACE_COUNT_OF(words)];
}

/* In a block of just that size, so that the sanitizer sees any read outside it. */
static struct trace_str
take_words(struct trace_str *rest, size_t count)
{
	uint64_t *words = trace_alloc(count * WORD + (count == 0));

	for (size_t i = 0; i < count; i++)
		words[i] = take_word(rest);
	return (struct trace_str){ (const char *)words, count * WORD };
}

void
fuzz_unwind(struct trace_str input)
{
	struct trace_diagnostics diag = { 0 };
	struct trace_symbols *symbols = trace_symbols_new(&(struct trace_symbols_opts){ 0 }, &diag);
	struct trace_places frames = { 0 };
	char path[64];
	uint8_t choices;

	fuzz_take(&input, &choices, 1);

	const struct trace_processor *processor = (choices & 1) != 0 ? &trace_arm64 : &trace_x86_64;
	int fd = make_file(processor, (choices & 2) != 0, &input);

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	trace_symbols_map(symbols, 1,
	    &(struct trace_mapping){
		.start = CODE_START, .len = 0x1000, .path = trace_str_of(path) });
	trace_symbols_map(symbols, 1, &(struct trace_mapping){ .start = JIT_START, .len = 0x1000 });

	struct trace_thread_snapshot snapshot = { .processor = processor,
		.space = trace_symbols_space(symbols, 1),
		.registers.known = (UINT64_C(1) << TRACE_REGISTERS) - 1 };

	snapshot.registers.values[processor->sp] = STACK_START;
	snapshot.registers.values[processor->pc] = take_word(&input);
	snapshot.registers.values[processor->fp] = take_word(&input);
	snapshot.registers.values[processor->spare] = take_word(&input);
	snapshot.chain = take_words(&input, choices >> 5);
	snapshot.stack = take_words(&input, input.len / 2);
	trace_unwind(&snapshot, &frames);
	FUZZ_REQUIRE(frames.count <= (snapshot.stack.len + snapshot.chain.len) / WORD + 2);
	free((void *)snapshot.chain.bytes);
	free((void *)snapshot.stack.bytes);
	free(frames.items);
	trace_symbols_free(symbols);
	close(fd);
}
