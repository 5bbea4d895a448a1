// Building text in a caller's buffer, and matching words as people type them.
#pragma once

#include <tenview/base.h>

/// `length` counts all that was appended, also what did not fit.
typedef struct tvi_text {
    char *chars;
    size_t size;
    size_t length;
} tvi_text;

tvi_text tvi_text_start(char *chars, size_t size);
void tvi_text_add(tvi_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/// ASCII only, whatever the locale.
static inline char tvi_lowercase(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool tvi_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/// Puts `typed` in the form in which keywords are listed: trimmed, in lower case, with '_' for '-'
/// and spaces. Text too long to be a keyword becomes "".
typedef struct tvi_keyword {
    char chars[32];
} tvi_keyword;

tvi_keyword tvi_keyword_of(const char *typed);

/// Sets `choice`, an enum, to the entry of `choices` that has the typed name. An entry lists names
/// between spaces, the usual one first; "_" and "." in a name count for nothing. An entry that
/// starts with a space, or is empty, is left out of the message, where `what` names the list.
tv_status tvi_find_choice(const char *what, const char *const *choices, size_t count,
                          const char *name, unsigned *choice);
