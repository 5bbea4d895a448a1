// The temporary file is a log of the blocks that were written to it, which is then played back.
#include "view/spill.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/subtensor.h>
#include <unistd.h>

typedef struct spill {
    FILE *file;
    const char *folder;
    int64_t blocks;
    size_t largest;
} spill;

static tv_status fail_file(const spill *s)
{
    return TVI_FAIL(TV_ERR_IO, "the copy overlaps its source, and cannot set it aside in %s: %s",
                    s->folder, strerror(errno));
}

static tv_status open_log(spill *s)
{
    const char *setting = getenv("TMPDIR");
    char path[PATH_MAX];
    s->folder = setting && *setting ? setting : "/tmp";
    snprintf(path, sizeof path, "%s/tenview-XXXXXX", s->folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return fail_file(s);
    unlink(path);
    s->file = fdopen(descriptor, "w+");
    tv_status status = s->file ? TV_OK : fail_file(s);
    if (!s->file)
        close(descriptor);
    return status;
}

static tv_status log_block(void *context, const tv_region *region, const void *buffer, size_t size)
{
    spill *s = context;
    tv_region used = {0};
    tvi_extents_copy(&used.origin, &region->origin);
    tvi_extents_copy(&used.size, &region->size);
    s->blocks++;
    s->largest = size > s->largest ? size : s->largest;
    return fwrite(&used, sizeof used, 1, s->file) && fwrite(buffer, size, 1, s->file)
               ? TV_OK
               : fail_file(s);
}

static tv_status move_back(tvi_copier *copier, tv_view *dst, tv_view *src)
{
    TV_TRY(dst && src ? TV_OK : tvi_failed());
    return tvi_copier_run(copier, dst, src, &(tvi_step){.from = tv_type(dst), .to = tv_type(dst)});
}

static tv_status play_blocks(const spill *s, tvi_copier *copier, tv_view *dst, void *buffer)
{
    for (int64_t block = 0; block < s->blocks; block++) {
        tv_region region;
        if (!fread(&region, sizeof region, 1, s->file) ||
            !fread(buffer, tv_packed_size(tv_type(dst), tv_region_count(&region)), 1, s->file))
            return fail_file(s);
        TV_AUTO tv_view *from = tv_wrap(buffer, s->largest, tv_type(dst), &region.size, NULL);
        TV_AUTO tv_view *to = tv_subtensor(dst, &region, 0);
        TV_TRY(move_back(copier, to, from));
    }
    return TV_OK;
}

static tv_status play_log(const spill *s, tvi_copier *copier, tv_view *dst)
{
    if (fseek(s->file, 0, SEEK_SET) != 0)
        return fail_file(s);
    tvi_copier_end(copier); // its staging buffers make room for this one
    void *buffer = tvi_buffer_new(s->largest, TVI_CACHE_LINE, false);
    tv_status status = buffer ? play_blocks(s, copier, dst, buffer) : tvi_failed();
    tvi_buffer_free(buffer);
    return status;
}

/// Copies into a temporary whose axes are those of `dst`.
static tv_status set_aside(tvi_copier *copier, const tv_view *temporary, const tv_view *dst,
                           tv_view *src, const tvi_step *step)
{
    TV_TRY(tvi_require(temporary, 0, "the temporary"));
    tvi_draft draft;
    tvi_draft_copy(&draft, temporary);
    tvi_draft_label_like(&draft, dst);
    TV_AUTO tv_view *named = tvi_draft_finish(&draft);
    return named ? tvi_copier_run(copier, named, src, step) : tvi_failed();
}

tv_status tvi_copy_through_temporary(tvi_copier *copier, tv_view *dst, tv_view *src,
                                     const tvi_step *step)
{
    tv_extents shape = tv_shape(dst);
    bool in_memory = !dst->storage->has_foreign && !src->storage->has_foreign;
    const tv_alloc_options place = {.device = dst->storage->device};
    if (in_memory || place.device || tv_count(dst) * tvi_bytes_of(step->to) <= copier->budget / 2) {
        TV_AUTO tv_view *temporary = tv_empty(step->to, &shape, &place);
        TV_TRY(set_aside(copier, temporary, dst, src, step));
        return move_back(copier, dst, temporary);
    }

    spill s = {0};
    TV_TRY(open_log(&s));
    TV_AUTO tv_view *log =
        tv_from_storage(&(tv_storage_ops){.write = log_block}, &s, step->to, &shape, NULL);
    tv_status status = set_aside(copier, log, dst, src, step);
    if (status == TV_OK)
        status = play_log(&s, copier, dst);
    fclose(s.file);
    return status;
}
