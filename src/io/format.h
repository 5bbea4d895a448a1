// What a format supplies, and what the formats' views have in common.
#pragma once

#include "io/file.h"

#include <stdatomic.h>

/// One call that saves. Entries are checked, and hold no quantized view.
typedef struct tvi_saving {
    const char *path;
    const tv_entry *entries;
    size_t count;
    const tv_write_options *options;
    bool replace;
} tvi_saving;

/// The `scales_of` of such an entry that has the name of another's scales, but is none.
extern const char TVI_STANDS_ALONE[];

typedef struct tvi_format {
    const char *name;
    const char *needs; ///< if this build lacks the format, the libraries that it takes
    bool named;        ///< it holds tensors by name
    bool updates;      ///< they can be written in place
    bool has_attributes, has_codecs, has_chunks;

    /// Reads the header. If the format is named, that lists the members, unless `list` does.
    tv_status (*open)(tv_file *file);
    tv_status (*list)(tv_file *file);
    /// The name is "" for a tensor that has none. Without `list`, `member` is its place in the
    /// list.
    tv_view *(*view)(tv_file *file, const char *name, size_t member);
    void (*close)(tv_file *file); ///< also after `open` has failed
    /// Whether a member was saved as TVI_STANDS_ALONE. NULL if the format cannot record that.
    bool (*stands_alone)(const tv_file *file, size_t member);

    /// Fills a new file; or else, `save` does all of the saving.
    tv_status (*write)(const tvi_saving *saving, const tvi_file *file);
    tv_status (*save)(const tvi_saving *saving);
    /// For a directory: gives the path of the file whose lock stands for all of it, or NULL.
    tv_status (*main_file)(const char *folder, char **path);
    tv_status (*set_attributes)(tv_file *file, const char *name, const char *attributes);
} tvi_format;

extern const tvi_format TVI_NPY, TVI_NPZ, TVI_RAW, TVI_SAFETENSORS, TVI_CHECKPOINT, TVI_ZARR,
    TVI_TIFF, TVI_PNG, TVI_JPEG;

struct tv_file {
    atomic_long references;
    const tvi_format *format;
    const char *format_name;
    char *path;
    char *own_path;          ///< absolute
    char *absolute_path;     ///< the same; but for a shard, that of its checkpoint
    tv_open_options options; ///< of its pointers, only `store` and `raw` are kept
    tvi_file file;           ///< closed for a directory
    int64_t size;
    tv_raw_layout layout; ///< of a file that is one packed array
    char *attributes;
    tv_member *members; ///< which own their names and attributes
    size_t count;
    const tv_member **by_name; ///< set once the list is whole
    char *stranger;            ///< the name of something in it that is no tensor, if there is any
    void *state;               ///< the format's own
};

/// Opens a file that is known to have this format.
tv_file *tvi_file_open_as(const char *path, const tv_open_options *options,
                          const tvi_format *format);

/// Takes over `name` and `attributes`. A NULL name is a failure that has been recorded.
tv_status tvi_add_member(tv_file *file, char *name, char *attributes, bool is_group);

/// In a file whose list is whole. NULL is not a failure.
const tv_member *tvi_find_member(const tv_file *file, const char *name);

/// A tensor by its name, with no scales applied.
tv_view *tvi_plain_view(tv_file *file, const char *name);

/// The context of each storage in a file starts with this.
typedef struct tvi_tensor {
    tv_file *file;
    char *name, *attributes;
    char *label;          ///< "path" or "path:name", for messages
    tv_encoding encoding; ///< on the axes of the storage
    char codec[2 * TVI_CODEC_NAME_SIZE];
    bool is_tied; ///< it is a weight's codes or scales, and the user has it as a plain tensor
    /// For a tensor in a directory: fails if that is no longer the one that was opened.
    tv_status (*check_identity)(const struct tvi_tensor *tensor);
} tvi_tensor;

/// The tensor that a view shows, or NULL if it is not of a file.
tvi_tensor *tvi_tensor_of(const tv_view *view);

/// Allocates a zeroed struct of `size` bytes that starts with a tensor, which keeps the file open.
void *tvi_tensor_new(size_t size, tv_file *file, const char *name);
void tvi_tensor_free(void *tensor);

/// Returns a view whose last release calls `ops.release`, as a failure does at once.
tv_view *tvi_tensor_view(tvi_tensor *tensor, tv_storage_ops ops, tv_dtype dtype,
                         const tv_extents *shape, tv_storage_options options);

/// True for the stand-in that tv_create() saves: it has a type and a shape, but nothing to write.
bool tvi_is_blank(const tv_view *view);

/// The entry's encoding, or that of the options, or the default.
const tv_encoding *tvi_encoding_for(const tvi_saving *saving, const tv_entry *entry);

/// Copies an entry's view into `target`, and names the entry in a failure.
tv_status tvi_write_entry(tv_view *target, const tv_entry *entry, const tv_copy_options *options);

/// Saves through a format's `write`.
tv_status tvi_save_file(const tvi_format *format, const tvi_saving *saving);
