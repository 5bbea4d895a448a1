// What the fuzzers share. Beyond not crashing, they ask that each failure has a message, and that
// different ways to read a view agree.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/tenview.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s; the last error is '%s'\n", __FILE__, __LINE__,     \
                            #condition, tv_last_error()),                                          \
                    abort()))

/// Whether a call succeeded. If it did not, it must have said why.
#define WORKS(succeeded) (tv_clear_error(), explained((bool)(succeeded)))
bool explained(bool succeeded);

/// The elements of a view, with a byte for each one of 4 bits.
typedef struct snapshot {
    size_t size;
    uint8_t bytes[];
} snapshot;

/// Returns memory to free(), or NULL if the view cannot be read.
snapshot *take_snapshot(tv_view *view);

/// Reads a small view as a whole, backwards, and by single elements.
void check_reads_agree(tv_view *view);

/// Lists a file, and reads the first and last corner of its first few tensors.
void explore(const char *path, const tv_open_options *options);

/// The same for a file that holds `head` and then `rest`.
void explore_bytes(const void *head, size_t head_size, const void *rest, size_t rest_size);
