// Reading zip archives. libzip finds the members; their bytes are then read with pread, by any
// number of threads.
#pragma once

#include "io/file.h"

#include <zip.h>

typedef struct tvi_archive {
    const tvi_file *file;
    int64_t size, position;
    zip_t *zip;
    zip_error_t error;
    bool unreadable; ///< a read has failed, and that is the thread's last failure
} tvi_archive;

/// `archive` is zeroed, and must stay where it is. Close it even if this fails.
tv_status tvi_archive_open(tvi_archive *archive, const tvi_file *file, int64_t size);
void tvi_archive_close(tvi_archive *archive);

size_t tvi_archive_count(const tvi_archive *archive);

/// The bytes that a member says it inflates to, as far as that is possible; 0 if it is stored.
int64_t tvi_archive_inflated_size(const tvi_archive *archive, size_t index);

/// The name lasts as long as the archive. It is "" if it cannot be read.
const char *tvi_archive_name(const tvi_archive *archive, size_t index);

typedef struct tvi_zipped {
    const tvi_file *file;
    const char *name;
    int64_t offset, packed_size, size;
    uint32_t crc;
    bool deflated;
} tvi_zipped;

tv_status tvi_archive_locate(tvi_archive *archive, size_t index, tvi_zipped *member);

/// Passes the member's bytes to `take`, which may be NULL, in order and up to `end` at least. If
/// that is all of them, their checksum is checked.
tv_status tvi_zipped_scan(const tvi_zipped *member, int64_t end,
                          tv_status (*take)(void *context, int64_t offset, const void *bytes,
                                            size_t size),
                          void *context);

/// Reads any range. For a deflated member, that inflates all before it.
tv_status tvi_zipped_read(void *member, int64_t offset, void *buffer, size_t size);
