/* Compiles files into the program as one string. */
#ifndef TRACE_BASE_EMBED_H
#define TRACE_BASE_EMBED_H

/* The path starts at the top of the source tree. The Makefile must list it as a prerequisite. */
#define TRACE_FILE_TEXT(path) ".incbin \"" path "\"\n"

/* Defines symbol as the text of files, which is one TRACE_FILE_TEXT() or several in a row. */
#define TRACE_EMBED(symbol, files) \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection"); \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

#endif
