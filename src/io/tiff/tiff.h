// What the parts of the TIFF format share. A file is a chain of pages, and pages that are alike
// form a series, which is one tensor.
#pragma once

#include "io/format.h"
#include "io/tiff/handle.h"

/// How a page is cut into strips or tiles. It has no gaps, and so can be compared as bytes.
typedef struct tvi_tiff_page {
    uint32_t height, width, piece_height, piece_width;
    uint16_t samples, bits, sample_format, compression;
    uint16_t planar; ///< each sample has pieces of its own
    uint16_t tiled;
} tvi_tiff_page;

typedef struct tvi_tiff_series {
    tvi_tiff_page page;
    uint64_t *directories; ///< where each page is described
    size_t count;
    /// From here on, all pages lie packed, one after another; or 0 if they do not.
    int64_t packed_at;
    tv_extents stated; ///< the shape that the first page's description gives; rank 0 for none
    char axes[TV_MAX_RANK + 1];
    const char *unsupported; ///< a feature that keeps it from being read, or NULL
} tvi_tiff_series;

/// The file's state.
typedef struct tvi_tiff_contents {
    tvi_tiff_series *series; ///< one for each member
    size_t count;
    tv_byte_order byte_order;
} tvi_tiff_contents;

/// Opens a handle for reading, and turns it to a page.
tv_status tvi_tiff_open_reader(tvi_tiff *handle, const tv_file *file);
tv_status tvi_tiff_turn_to(tvi_tiff *handle, uint64_t directory, tvi_tiff_page *page);

/// Walks the chain of pages.
tv_status tvi_tiff_survey(tv_file *file, tvi_tiff_contents *contents);

/// The axes of one page, or with `piece` of one strip or tile: (samples, y, x) or (y, x, samples),
/// with no axis for a single sample.
tv_extents tvi_tiff_page_shape(const tvi_tiff_page *page, bool piece);

/// The number of pages that a stated shape takes, or 0 if it is no whole number.
int64_t tvi_tiff_stated_pages(const tvi_tiff_series *series);

/// The number of the strip or tile that holds `index`, whose last axes are the page's; and of the
/// page, among those on the axes before.
uint32_t tvi_tiff_piece_at(const tvi_tiff_page *page, const tv_extents *index);
int64_t tvi_tiff_page_at(const tvi_tiff_page *page, const tv_extents *shape,
                         const tv_extents *index);

/// The shape of a strip or tile on all axes of a series.
tv_extents tvi_tiff_piece_shape(const tvi_tiff_page *page, int rank);

tv_status tvi_tiff_write(const tvi_saving *saving, const tvi_file *file);
