// The list of what is saved. In it, a quantized view has become its codes and its companions.
#pragma once

#include "io/format.h"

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

/// Finds the entries that only their names would make the scales of others. Sets their `scales_of`
/// to TVI_STANDS_ALONE, or fails if the format cannot record that.
tv_status tvi_keep_apart(tvi_entries *list, const tvi_format *format);

/// The same for one tensor that is added to a file in place, which can only fail.
tv_status tvi_check_apart(tv_file *file, const char *name, tv_view *view);

void tvi_entries_free(tvi_entries *list);
