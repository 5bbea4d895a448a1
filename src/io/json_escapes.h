// json-c changes some sound JSON as it parses: integers beyond 64 bits, keys with a null character,
// and lone surrogates. Its input is therefore respelled in forms that it passes through unchanged,
// and its output is spelled back.
#pragma once

#include "io/support.h"

/// Both return a text to free(), or NULL after a failure, and set `*size` to its length.
char *tvi_json_protect(const char *text, size_t *size);
char *tvi_json_restore(const char *text, size_t *size);
