// Images whose pixels share chroma: their planes, and the components that those hold.
#pragma once

#include "view/view.h"

/// The samples of an image, or of a crop. Both are references, or NULL.
typedef struct tvi_components {
    tv_view *luma;   ///< (h, w)
    tv_view *chroma; ///< pairs of U and V
} tvi_components;

#define TVI_AUTO_COMPONENTS __attribute__((cleanup(tvi_components_release))) tvi_components
void tvi_components_release(tvi_components *components);

/// The storage of such an image. It reads as its input, which has Y, U and V for every pixel.
typedef struct tvi_planar {
    tvi_layer layer;
    tv_view *planes[3];
    tvi_components stored; ///< views of the planes
    tv_view *pairs;        ///< the chroma again, in the form that copies fastest
} tvi_planar;

/// Returns an image over planes of the right shapes. `made_of` has the components that lazy planes
/// were made of, and otherwise is NULL.
tv_view *tvi_planar_image(const tvi_pixels *pixels, tv_view *const *planes,
                          const tvi_components *made_of);

/// Makes the planes of a format from components that start at the first pixel of a sample.
tv_status tvi_planes_for(tv_pixel_format format, const tvi_components *components,
                         tv_view *planes[3]);

/// Gives the pixels that a view of such a storage reaches, along the storage's first two axes.
/// Returns true if the view is just that crop.
bool tvi_crop_of(const tv_view *image, tv_region *crop);

/// The samples that a crop uses; for reading, or for writing.
tv_status tvi_crop_components(const tv_view *image, const tv_region *crop, bool write,
                              tvi_components *out);

/// The samples of a crop of whole blocks, in the shape that tvi_mix_down() gives.
tv_view *tvi_crop_samples(const tv_view *image, const tv_region *crop);

/// The part of plane `index` that a crop uses.
tv_view *tvi_crop_plane(const tv_view *image, const tv_region *crop, int index);
