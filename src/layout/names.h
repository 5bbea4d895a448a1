// Axis names: an immutable list, shared by the views that derive from the one that was named.
#pragma once

#include <stdatomic.h>
#include <tenview/extents.h>

typedef struct tvi_names {
    atomic_long references;
    const char *of[TV_MAX_RANK]; ///< NULL for an axis with no name
    char chars[];
} tvi_names;

/// Copies `rank` names, each of which may be NULL or "". Fails if two are the same.
tvi_names *tvi_names_new(const char *const *names, int rank);

/// Reads "nchw", "batch, time" or "batch time". Fails unless there are `rank` names.
tvi_names *tvi_names_parse(const char *text, int rank);

/// Both take NULL.
tvi_names *tvi_names_retain(tvi_names *names);
void tvi_names_release(tvi_names *names);

/// Names are the same in any letter case. NULL is the same as nothing.
bool tvi_same_name(const char *a, const char *b);
