// Computed storage: its elements each depend on several of its inputs', so no index map can give
// them. It is worked out a region at a time, in memory that stays in the cache.
#pragma once

#include "plan/mix.h"
#include "plan/taps.h"
#include "view/copier.h"

#include <tenview/backend.h>

/// Strided memory that holds a region. Strides count bytes.
typedef struct tvi_patch {
    uint8_t *data;
    int64_t strides[TV_MAX_RANK];
} tvi_patch;

/// How a patch should lie.
typedef struct tvi_arrangement {
    int order[TV_MAX_RANK]; ///< of the axes, outermost first
    int dense;              ///< this many innermost ones must be packed; the others may lie anyhow
} tvi_arrangement;

/// What one thread has for computing regions of one storage.
typedef struct tvi_workshop {
    tvi_copier *copier;
    const tvi_kernels *kernels;
    uint8_t *room; ///< TVI_WORKSHOP_BYTES
    bool fresh;    ///< otherwise the room is as the last region left it
} tvi_workshop;

enum {
    TVI_WORKSHOP_BYTES = 448 * 1024
};

typedef struct tvi_computed {
    tvi_storage storage;
    tv_view *inputs[2];          ///< the second may be NULL
    tvi_arrangement arrangement; ///< of its results
    int whole_axis;              ///< one of which a region always has all, or -1
    bool packs_too;              ///< results may also lie with that axis innermost, and packed
} tvi_computed;

/// What is computed, apart from how the CPU does it.
typedef struct tvi_rule {
    tv_method method;
    int axes[2];             ///< along which the input has other indices, or -1
    const tvi_ratio *ratios; ///< for those, in resampling
    const tvi_mix *mixes;    ///< one; or in mixing down, for luma and for chroma
    int shift_y;
    const int32_t *sources; ///< of a swizzle's channels
} tvi_rule;

struct tvi_recipe {
    /// The region of an input that a region needs.
    void (*input_for)(const tvi_computed *storage, int input, const tv_region *region,
                      tv_region *needed);
    /// The bytes of a workshop that a region needs.
    int64_t (*room)(const tvi_computed *storage, const tv_region *region);
    /// Fills `out`, in the default float mode.
    tv_status (*compute)(const tvi_computed *storage, const tv_region *region, const tvi_patch *out,
                         tvi_workshop *workshop);
    /// For a device. NULL if the values are those of the input.
    tvi_rule (*rule)(const tvi_computed *storage);
};

/// Allocates a struct of `size` bytes that starts with a computed storage, of a checked shape. Its
/// class destroys it with tvi_computed_destroy().
void *tvi_computed_new(size_t size, const tvi_storage_class *class, tv_view *first, tv_view *second,
                       tv_dtype dtype, const tv_extents *shape, const tvi_arrangement *arrangement);
void tvi_computed_destroy(tvi_storage *storage);

/// For a piece whose source is computed: walks what it reads, or somewhat more, as tvi_walk_view()
/// does.
tv_status tvi_walk_inputs(const tvi_transfer *piece, tvi_visitor *visitor);

/// The order in which a view's axes lie in memory, as far as that is known.
void tvi_order_like(const tv_view *view, int *order);

/// Moves an axis to another place in an order.
void tvi_move_in_order(int *order, int axis, int place);

/// Describes a layout in `buffer` as a patch, if it has the arrangement.
bool tvi_as_patch(uint8_t *buffer, const tvi_layout *layout, const tvi_arrangement *arrangement,
                  tvi_patch *patch);

/// The bytes that tvi_fetch() needs: none, if the view is memory that lies as wanted.
int64_t tvi_room_to_fetch(const tv_view *view, const tv_extents *size,
                          const tvi_arrangement *arrangement);

/// Gives a region of a view as a patch, in place or in `room`. 4-bit elements are unpacked.
tv_status tvi_fetch(const tv_view *view, const tv_region *region,
                    const tvi_arrangement *arrangement, uint8_t *room, tvi_copier *copier,
                    tvi_patch *patch);

/// Copies a region of a view into a patch.
tv_status tvi_fetch_into(const tv_view *view, const tv_region *region, const tvi_patch *patch,
                         tvi_copier *copier);

/// The lines of a region, where `across` has a bit for each axis that tells them apart.
typedef struct tvi_lines {
    const tv_extents *size;
    uint32_t across;
} tvi_lines;

int64_t tvi_line_count(tvi_lines lines);
uint8_t *tvi_line_at(tvi_lines lines, const tvi_patch *patch, int64_t number);

/// Returns the same values, read by way of memory in which the last axis is outermost. A stack of
/// a few planes then reaches pixels by the interleaving kernel, and not element by element.
tv_view *tvi_by_planes(tv_view *view);
