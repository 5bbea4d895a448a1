// Sharing the blocks of a piece among threads, where its storage allows.
#pragma once

#include "view/copier.h"

/// Copies a piece between two leaves. Its blocks go side by side if that is allowed and pays.
tv_status tvi_share_blocks(tvi_transfer *piece, tvi_copier *copier);
