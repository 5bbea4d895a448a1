// A reshape, a resampling or a composite may ask for the same encoded piece again and again. So for
// the length of one copy, the pieces that it comes back to are kept as they were decoded.
#pragma once

#include "view/copier.h"

/// Gives the copier a larder if the transfer has use for one, and copies with `work`.
tv_status tvi_copy_with_larder(tvi_transfer *transfer, tvi_copier *copier,
                               tv_status (*work)(tvi_transfer *, tvi_copier *));

/// True if so many pieces, of so many bytes in all, fit in at once. A single one always does.
bool tvi_fits_in_larder(const tvi_larder *larder, double pieces, double bytes);

/// For a piece between two leaves: true if the first element of its source is at hand.
bool tvi_starts_in_larder(const tvi_transfer *piece, const tvi_copier *copier);

/// For a copy into memory from within one piece of a storage. Sets `done` unless that is better
/// asked for in the ordinary way.
tv_status tvi_copy_from_larder(tvi_transfer *piece, tvi_copier *copier, bool *done);

/// True if the pieces of this leaf can be kept.
bool tvi_is_worth_keeping(const tvi_storage *storage);
