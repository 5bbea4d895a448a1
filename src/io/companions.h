// The tensors that checkpoints keep beside a quantized weight: NAME_scale, NAME_zero_point, ...
#pragma once

#include "io/format.h"

/// Sets `scales_of` in a list that is whole.
tv_status tvi_mark_companions(tv_file *file);

/// Returns `view`, the tensor `name`, quantized by its companions if it has any.
tv_view *tvi_apply_companions(tv_file *file, const char *name, tv_view *view);

/// Entries that own their names and views.
typedef struct tvi_entries {
    tv_entry *entries;
    size_t count;
} tvi_entries;

/// Both take over `name`, of which NULL is a failure that has been recorded. The second adds a
/// quantized view as its codes and its companions.
tv_status tvi_add_entry(tvi_entries *list, const tv_entry *entry, char *name);
tv_status tvi_add_with_companions(tvi_entries *list, const tvi_format *format,
                                  const tv_entry *entry, char *name);

void tvi_entries_free(tvi_entries *list);
