// What the two halves of the OpenCL C printer share.
#pragma once

#include "writer/finish.h"

/// How tightly an expression binds. One that binds less tightly than its place asks is put in
/// parentheses; so are bitwise operations anywhere, since few readers know their ranks.
typedef enum tvi_binding {
    BINDS_ANYHOW,
    BINDS_AS_LOGIC,
    BINDS_AS_COMPARISON,
    BINDS_AS_SUM,
    BINDS_AS_PRODUCT,
    BINDS_AS_PREFIX,
    BINDS_AS_NAME,
} tvi_binding;

/// "float4".
void tvi_print_type(tvi_text *text, tv_dtype type, int width);
void tvi_print_type_of(tvi_text *text, const tvi_node *node);

/// A use of a node: its name, or its expression if it has no line of its own.
void tvi_print_use(tvi_text *text, const tvi_node *node, tvi_binding place);

/// What a value computes.
void tvi_print_value(tvi_text *text, const tvi_node *node);

/// The bytes at the memory and offset that are the first arguments of a node; and a pointer to
/// `width` lanes there.
void tvi_print_address(tvi_text *text, const tvi_node *access);
void tvi_print_pointer(tvi_text *text, const tvi_node *node, tv_dtype type, int width);

/// "LOAD(global, float, 4, address", for an access that is not aligned to all of `value`.
void tvi_print_loose_access(tvi_text *text, const tvi_node *access, const tvi_node *value);

/// Whether a load or a store of `value` is aligned to all of it.
bool tvi_is_aligned_access(const tvi_node *access, const tvi_node *value);

/// "f(image, (int2)(x, y)", for `verb` "read" or "write".
void tvi_print_image_call(tvi_text *text, const char *verb, const tvi_node *node, tv_dtype channel);
