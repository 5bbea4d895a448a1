// From the tensors of a source to the entries that `tenview copy` saves.
#pragma once

#include "patterns.h"

typedef struct conversion {
    const source *from;
    const arguments *given;
    step_rules rules;
    tv_encoding asked;  ///< by the options
    const char *format; ///< of the destination, as from tv_file_format_for_path()
    bool to_zarr2;

    arguments chosen; ///< the steps for the tensor at hand
    tv_entry *entries;
    tv_encoding *encodings;
    size_t count;
    tv_file *plain; ///< the source again, for tensors that go as they are stored
    int64_t bytes;
    uint64_t ranks;     ///< a bit for each that occurs
    tv_dtype new_float; ///< to which some tensor is converted
    bool scales_change; ///< some tensor gains or loses scales, or has them anew
    bool writes_scales; ///< some tensor has them anew
    bool changes;       ///< some tensor changes at all
    bool drops_attributes, drops_fill, drops_encoding, drops_fractions;
} conversion;

/// Fills in all from `chosen` on. Whether or not this succeeds, end with end_conversion().
tv_status plan_conversion(conversion *c);
void end_conversion(conversion *c);

static inline bool writes(const conversion *c, const char *format)
{
    return strcmp(c->format, format) == 0;
}

/// For a model directory that has been written: tells of what in its other files is no longer true.
void note_stale_files(const conversion *c, const char *folder);
