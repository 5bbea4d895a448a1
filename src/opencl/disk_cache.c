// An entry is a file named by the hash of its key. It holds the value, the whole key, and a
// checksum of both; so a collision is a miss, and no driver is ever handed a damaged binary.
#include "opencl/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr size_t DEFAULT_LIMIT = (size_t)256 << 20;
static constexpr uint64_t HASH_START = 0xcbf29ce484222325;
#define SUFFIX ".program"

/// FNV-1a.
static uint64_t hash(uint64_t state, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        state = (state ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return state;
}

typedef struct entry_name {
    char chars[64];
} entry_name;

static entry_name name_of(const char *key)
{
    entry_name name;
    snprintf(name.chars, sizeof name.chars, "%016" PRIx64 SUFFIX,
             hash(HASH_START, key, strlen(key)));
    return name;
}

static bool find_folder(char path[PATH_MAX])
{
    const char *own = secure_getenv("TENVIEW_CACHE_DIR"), *xdg = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    int length = own                    ? snprintf(path, PATH_MAX, "%s", own)
                 : xdg && *xdg == '/'   ? snprintf(path, PATH_MAX, "%s/tenview", xdg)
                 : home && *home == '/' ? snprintf(path, PATH_MAX, "%s/.cache/tenview", home)
                                        : 0;
    return length > 0 && length < PATH_MAX;
}

bool tvi_cache_open(tvi_disk_cache *cache)
{
    char path[PATH_MAX];
    if (!find_folder(path))
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
    *cache = (tvi_disk_cache){open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), DEFAULT_LIMIT};
    if (cache->folder < 0)
        return false;
    // Entries are code that this process will run.
    struct stat facts;
    if (fstat(cache->folder, &facts) == 0 && facts.st_uid == geteuid() &&
        !(facts.st_mode & (S_IWGRP | S_IWOTH)))
        return true;
    tvi_cache_close(cache);
    return false;
}

void tvi_cache_close(tvi_disk_cache *cache)
{
    close(cache->folder);
}

static unsigned char *read_whole(int file, size_t limit, size_t *size)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || (size_t)facts.st_size > limit)
        return NULL;
    *size = (size_t)facts.st_size;
    unsigned char *bytes = malloc(*size + 1);
    if (bytes && read(file, bytes, *size) == facts.st_size)
        return bytes;
    free(bytes);
    return NULL;
}

unsigned char *tvi_cache_read(const tvi_disk_cache *cache, const char *key, size_t *size)
{
    int file =
        openat(cache->folder, name_of(key).chars, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return NULL;
    size_t total = 0, key_size = strlen(key);
    uint64_t checksum;
    unsigned char *bytes = read_whole(file, cache->limit, &total);
    bool intact = bytes && total > key_size + sizeof checksum;
    if (intact) {
        *size = total - key_size - sizeof checksum;
        memcpy(&checksum, bytes + *size + key_size, sizeof checksum);
        intact = memcmp(bytes + *size, key, key_size) == 0 &&
                 checksum == hash(HASH_START, bytes, *size + key_size);
    }
    if (intact)
        futimens(file, NULL); // its age is the time since its last use
    else
        free(bytes);
    close(file);
    return intact ? bytes : NULL;
}

/// Entries, and what an interrupted write has left. Other files in the folder are not the cache's.
static int is_entry(const struct dirent *entry)
{
    return strspn(entry->d_name, "0123456789abcdef") == 16 &&
           strncmp(entry->d_name + 16, SUFFIX, strlen(SUFFIX)) == 0;
}

typedef struct aged_entry {
    struct dirent *entry;
    int64_t used; ///< in nanoseconds
    size_t size;
} aged_entry;

static int newest_first(const void *a, const void *b)
{
    int64_t x = ((const aged_entry *)a)->used, y = ((const aged_entry *)b)->used;
    return (x < y) - (x > y);
}

static void trim(const tvi_disk_cache *cache)
{
    struct dirent **entries;
    int found = scandirat(cache->folder, ".", &entries, is_entry, NULL);
    if (found < 0)
        return;
    size_t count = 0, total = 0;
    aged_entry *aged = calloc((size_t)found + 1, sizeof *aged);
    for (int i = 0; aged && i < found; i++) {
        struct stat facts;
        if (fstatat(cache->folder, entries[i]->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0)
            aged[count++] =
                (aged_entry){entries[i], facts.st_mtim.tv_sec * 1000000000 + facts.st_mtim.tv_nsec,
                             (size_t)facts.st_size};
    }
    if (aged)
        qsort(aged, count, sizeof *aged, newest_first);
    for (size_t i = 0; i < count; i++)
        if ((total += aged[i].size) > cache->limit)
            unlinkat(cache->folder, aged[i].entry->d_name, 0);
    for (int i = 0; i < found; i++)
        free(entries[i]);
    free(entries);
    free(aged);
}

static bool write_all(int file, const void *bytes, size_t size)
{
    return write(file, bytes, size) == (ssize_t)size;
}

// There is no fsync: what a crash tears, the checksum finds.
void tvi_cache_write(const tvi_disk_cache *cache, const char *key, const unsigned char *value,
                     size_t size)
{
    static atomic_uint writes;
    const entry_name name = name_of(key);
    const size_t key_size = strlen(key);
    const uint64_t checksum = hash(hash(HASH_START, value, size), key, key_size);
    if (size + key_size + sizeof checksum > cache->limit)
        return;
    char temporary[sizeof name + 32];
    snprintf(temporary, sizeof temporary, "%s.%d.%u", name.chars, (int)getpid(),
             atomic_fetch_add(&writes, 1));
    int file = openat(cache->folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    bool whole = write_all(file, value, size) && write_all(file, key, key_size) &&
                 write_all(file, &checksum, sizeof checksum);
    whole &= close(file) == 0;
    if (!whole || renameat(cache->folder, temporary, cache->folder, name.chars) != 0)
        unlinkat(cache->folder, temporary, 0);
    trim(cache);
}
