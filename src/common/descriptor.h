// Scratch files, and whole reads and writes. Failures are left in errno.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline const char *tvi_scratch_folder(void)
{
    const char *setting = getenv("TMPDIR");
    return setting && *setting ? setting : "/tmp";
}

/// A new file with no name, so that nothing written to it outlasts the process; or -1.
static inline int tvi_open_scratch(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tenview-XXXXXX", tvi_scratch_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0 || unlink(path) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

/// Reads or writes all `size` bytes at `offset`. ENODATA means that the file ends before them.
static inline bool tvi_transfer_bytes(int descriptor, bool write, void *buffer, size_t size,
                                      int64_t offset)
{
    for (size_t done = 0; done < size;) {
        char *at = (char *)buffer + done;
        ssize_t count = write ? pwrite(descriptor, at, size - done, offset + (off_t)done)
                              : pread(descriptor, at, size - done, offset + (off_t)done);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}
