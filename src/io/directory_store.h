// The store of files below a directory.
#pragma once

#include "io/support.h"

/// For a directory that nobody else sees yet: values are written under their own names at once.
tv_status tvi_draft_store(const char *path, tv_store *store);
