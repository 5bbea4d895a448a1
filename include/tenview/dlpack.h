// Exchanging host tensors with other libraries through DLPack, with no copy. Include DLPack's own
// header to look inside its structs.
#ifndef TENVIEW_DLPACK_H
#define TENVIEW_DLPACK_H

#include "view.h"

TV_BEGIN_DECLS

struct DLManagedTensorVersioned; // DLPack 1.0 and later
struct DLManagedTensor;          // before 1.0

/// Returns a view that owns `tensor`, and calls its deleter when the last view goes. On failure
/// the tensor is still the caller's.
TV_API tv_view *tv_from_dlpack(struct DLManagedTensorVersioned *tensor);
TV_API tv_view *tv_from_dlpack_legacy(struct DLManagedTensor *tensor);

typedef enum tv_export {
    /// Share the memory, or fail with TV_ERR_CAPABILITY. Sharing takes host memory in this
    /// machine's byte order, aligned to its elements, with no negative stride (PyTorch aborts on
    /// one), and, for the legacy struct, writable.
    TV_EXPORT_SHARE = 0,
    TV_EXPORT_SHARE_OR_COPY,
    TV_EXPORT_COPY,
} tv_export;

/// Returns a tensor that keeps the storage alive, and its layout fixed, until its deleter is
/// called.
TV_API struct DLManagedTensorVersioned *tv_to_dlpack(tv_view *view, tv_export how);
TV_API struct DLManagedTensor *tv_to_dlpack_legacy(tv_view *view, tv_export how);

/// Call the tensor's deleter. NULL is ignored.
TV_API void tv_dlpack_delete(struct DLManagedTensorVersioned *tensor);
TV_API void tv_dlpack_delete_legacy(struct DLManagedTensor *tensor);

TV_END_DECLS

#endif
