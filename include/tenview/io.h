// Files as views. Link tenview::io. docs/files.md describes the formats.
//
// When reading, the format follows from a file's content; when writing, from its name. A "file" may
// be a directory: a Zarr store, or a model. Attributes are the text of a JSON object.
#ifndef TENVIEW_IO_H
#define TENVIEW_IO_H

#include "copy.h"
#include "memory.h"
#include "store.h"

TV_BEGIN_DECLS

// Opening -----------------------------------------------------------------------------------------

/// A packed array somewhere in a file.
typedef struct tv_raw_layout {
    tv_dtype dtype;
    tv_extents shape; ///< one size may be -1, for as many as fill the file
    int64_t offset;   ///< bytes before the first element
    tv_byte_order byte_order;
    bool first_axis_fastest;
    void *reserved[4];
} tv_raw_layout;

typedef struct tv_open_options {
    const char *name; ///< the tensor, in a file that holds several
    /// Copies into the view change the file in place. If the file is replaced, the view goes over
    /// to the new one if the tensor is laid out alike there, and otherwise fails.
    bool writable;
    const tv_raw_layout *raw; ///< take the file as this, whatever it holds
    /// Give a weight as its plain codes, even if tensors beside it hold its scales.
    bool ignore_scales;
    /// Map the file, so that the view has memory access. For uncompressed, unchunked tensors. If
    /// the file is then cut short, reading the view raises SIGBUS.
    bool map;
    /// Read Zarr from this store, which must outlive the views. The path is only for messages.
    const tv_store *store;
    void *reserved[8];
} tv_open_options;

/// Returns a view of a tensor in a file: the one with this name, or else the only one. Just headers
/// are read now; a copy reads the part that it needs.
TV_API tv_view *tv_open(const char *path, const tv_open_options *options);

/// An open file, for listing it and for opening many of its tensors. One thread at a time may use
/// it. Its views are free of that rule, and may outlive it.
typedef struct tv_file tv_file;

/// Takes the options of tv_open(), but for `name`.
TV_API tv_file *tv_file_open(const char *path, const tv_open_options *options);

/// NULL is ignored.
TV_API void tv_file_close(tv_file *file);

/// "npy", "npz", "safetensors", "zarr2", "zarr3", "raw", "tiff", "png" or "jpeg".
TV_API const char *tv_file_format(const tv_file *file);

/// The attributes of the file as a whole, or NULL if it has none.
TV_API const char *tv_file_attributes(const tv_file *file);

typedef struct tv_member {
    const char *name;       ///< a path within a Zarr store; "" for a tensor that has no name
    const char *attributes; ///< or NULL
    bool is_group;
    const char *scales_of; ///< the weight whose scales or zero points this holds, or NULL
    const char *shard;     ///< in a model: the path of the file that holds it
    void *reserved[3];
} tv_member;

/// Lists the tensors and groups in the file's own order, with a group before its members. The list
/// lasts as long as the file is open.
TV_API tv_status tv_file_list(tv_file *file, const tv_member **members, size_t *count);

/// `name` is as for tv_open().
TV_API tv_view *tv_file_view(tv_file *file, const char *name);

/// Replaces the attributes of a Zarr array or group, in a file that was opened to write. `name` is
/// NULL for the root.
TV_API tv_status tv_file_set_attributes(tv_file *file, const char *name, const char *attributes);

// Writing -----------------------------------------------------------------------------------------

/// How a Zarr array is stored. TIFF takes a codec, and chunks for tiles; .npz takes a codec.
typedef struct tv_encoding {
    tv_extents chunks; ///< -1 for a whole axis; by default, a round shape of about 1 MiB
    tv_extents shards; ///< chunks that share a file, in elements; rank 0 for none
    tv_extents order;  ///< of the axes within a chunk, as for tv_permute(); rank 0 for as they are
    /// "none", "zstd", "gzip", "zlib", "lz4", "blosc-lz4", "blosc-zstd", "deflate" or "lzw", as far
    /// as the format has them. A level may follow, as in "zstd:9". The default is zstd for Zarr,
    /// and otherwise none.
    const char *codec;
    bool checksum;  ///< a CRC-32C after each chunk
    tv_scalar fill; ///< the value of elements that were never written
    void *reserved[4];
} tv_encoding;

typedef enum tv_if_exists {
    TV_IF_EXISTS_DEFAULT =
        0,                ///< saving replaces, but not a Zarr group by one array; tv_create() fails
    TV_IF_EXISTS_FAIL,    ///< with TV_ERR_EXISTS
    TV_IF_EXISTS_REPLACE, ///< but never a directory that is not a Zarr store or a model
} tv_if_exists;

typedef struct tv_write_options {
    tv_if_exists if_exists;
    bool sync;                   ///< wait until the file is on disk before giving it its name
    const tv_copy_options *copy; ///< the budget, cancellation and progress
    /// Write just this tensor or group of the file, and keep the others that it has.
    const char *name;
    const char *attributes;
    const tv_encoding *encoding;
    /// A name from tv_file_format(), or "model" for a directory of safetensors, in place of what
    /// the path implies. For ".zarr" that is "zarr3", or the version of the store that is added to.
    const char *format;
    const char *axes;              ///< for tv_create(): names, as for tv_with_axes()
    const char *const *axis_names; ///< or one string for each axis
    tv_byte_order byte_order;      ///< of a raw file; the other formats are written little-endian
    /// For safetensors into a directory or an index: the most bytes of tensors in one file.
    size_t shard_size;
    /// For safetensors into a directory: a model whose other files are copied along.
    const char *carry_from;
    /// Write Zarr into this store. Metadata goes last, and nothing is replaced.
    const tv_store *store;
    void *reserved[8];
} tv_write_options;

/// Writes a view to a new file. The file gets its name only when it is whole: after a failure,
/// whatever had that name is intact. The view may be of the file that is being replaced.
TV_API tv_status tv_save(const char *path, tv_view *view, const tv_write_options *options);

typedef struct tv_entry {
    const char *name;
    tv_view *view;               ///< NULL for a Zarr group
    const char *attributes;      ///< for Zarr
    const tv_encoding *encoding; ///< in place of that in the options
    /// The entry whose scales this holds, as in tv_member. Saving fails where the format would not
    /// tie the two together. Without this, an entry is not tied to another by its name, unless
    /// one of them is a view of a file's codes or scales; only safetensors can hold such a pair.
    const char *scales_of;
    void *reserved[3];
} tv_entry;

/// The same for many tensors. The scales of a quantized one go beside it, as NAME_scale and
/// NAME_zero_point. The options' attributes are those of the file.
TV_API tv_status tv_save_all(const char *path, const tv_entry *entries, size_t count,
                             const tv_write_options *options);

/// Makes a file of zeros, or of the fill value, and returns a view to read and write it.
TV_API tv_view *tv_create(const char *path, tv_dtype dtype, const tv_extents *shape,
                          const tv_write_options *options);

/// The format that saving to `path` gives, under the option `format`, which may be NULL. That is
/// "zarr" for either version, "model" for safetensors in a directory or with an index, and NULL
/// after a failure.
TV_API const char *tv_file_format_for_path(const char *path, const char *format);

// Asking a view -----------------------------------------------------------------------------------

/// Where a view's elements come from. The strings last as long as the view.
typedef struct tv_file_info {
    const char *path; ///< absolute; NULL for a store of the user's
    const char *name, *format, *attributes;
    const tv_raw_layout *raw; ///< if the file was opened with one
    tv_encoding encoding;     ///< on the view's axes; `chunks` has rank 0 if there are none
    tv_index_map map;         ///< on the tensor as it is stored
    void *reserved[4];
} tv_file_info;

/// True if the view is of a file, under any geometry but a reshape.
TV_API bool tv_file_info_of(const tv_view *view, tv_file_info *info);

/// For such a view: gives a number that changes with its file, or 0 if there is no telling, as for
/// a directory or a view that writes. Fails if the path no longer leads to what the view shows.
TV_API tv_status tv_file_version(const tv_view *view, uint64_t *version);

TV_END_DECLS

#endif
