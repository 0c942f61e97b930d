/* Text from a trace: made valid UTF-8 on the way in, and inert on the way out. */
#ifndef TRACE_BASE_TEXT_H
#define TRACE_BASE_TEXT_H

#include "base/buf.h"

bool trace_is_ascii(struct trace_str text);
bool trace_is_utf8(struct trace_str text);

/* Copies text, reading each byte that is no part of a UTF-8 character as Latin-1. */
void trace_buf_put_utf8(struct trace_buf *buf, struct trace_str text);

/* For a line or a terminal: \t, \n, \r, \\, and \xHH for each byte of another control character. */
void trace_buf_put_escaped(struct trace_buf *buf, struct trace_str text);

/* Any bytes as one line for a terminal. A backslash is left as it is, since advice may hold one. */
void trace_buf_put_message(struct trace_buf *buf, const char *message);

/* A JSON string with its quotes. DEL and the C1 controls are escaped too, for terminals. */
void trace_buf_put_json_string(struct trace_buf *buf, struct trace_str text);

/* An RFC 4180 cell, with a ' in front of text that a spreadsheet would run as a formula. */
void trace_buf_put_csv_text(struct trace_buf *buf, struct trace_str text);

/* Matches all of text. The pattern knows *, ? (one character) and \ only. */
bool trace_glob_match(const char *pattern, struct trace_str text);

/* How many edits turn one word into the other, for "did you mean". Long words are far apart. */
size_t trace_edit_distance(struct trace_str a, struct trace_str b);

#endif
