// Named and blocked layouts, put together from pad, reshape and permute.
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/reshape.h"

#include <inttypes.h>
#include <string.h>
#include <tenview/compose.h>
#include <tenview/geometry.h>
#include <tenview/layouts.h>

enum {
    LARGEST_BLOCK = 1 << 20
};

/// A layout's name, parsed. Its letters are the logical axes; its items are the physical ones.
typedef struct tag {
    int letter_count, item_count;
    char letters[TV_MAX_RANK + 1];
    int64_t block_of[TV_MAX_RANK]; ///< for each letter, the product of its blocks
    int letter[TV_MAX_RANK];       ///< for each item
    int64_t block[TV_MAX_RANK];    ///< for each item; 0 if it is a letter alone
} tag;

static bool is_letter(char c)
{
    return tvi_lowercase(c) >= 'a' && tvi_lowercase(c) <= 'z';
}

static bool add_item(tag *t, char letter, int64_t block)
{
    const char *known = strchr(t->letters, letter);
    if (t->item_count == TV_MAX_RANK || (known != NULL) != (block > 0))
        return false;
    int index = known ? (int)(known - t->letters) : t->letter_count++;
    t->letters[index] = letter;
    t->block_of[index] = known ? t->block_of[index] * block : 1;
    t->letter[t->item_count] = index;
    t->block[t->item_count++] = block;
    return t->block_of[index] <= LARGEST_BLOCK;
}

static tv_status parse(tag *t, const char *layout)
{
    TV_TRY(TVI_GIVEN(layout));
    *t = (tag){};
    int64_t block = 0;
    bool sound = true;
    for (const char *c = layout; sound && *c; c++) {
        if (*c >= '0' && *c <= '9') {
            block = 10 * block + (*c - '0');
            sound = block > 0 && block <= LARGEST_BLOCK;
        } else if (!tvi_is_space(*c)) {
            sound = is_letter(*c) && add_item(t, tvi_lowercase(*c), block);
            block = 0;
        }
    }
    if (sound && block == 0)
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT,
                    "'%.100s' is not a layout: write each axis once, as a letter, and then "
                    "any blocks of up to %d, as in nChw8c",
                    layout, LARGEST_BLOCK);
}

/// The items grouped by letter: the order in which a reshape splits or merges them.
static tv_extents grouped_items(const tag *t)
{
    tv_extents order = {};
    for (int letter = 0; letter < t->letter_count; letter++)
        for (int i = 0; i < t->item_count; i++)
            if (t->letter[i] == letter)
                order.v[order.rank++] = i;
    return order;
}

static tv_view *name_items(tv_view *view, const tag *t)
{
    char chars[TV_MAX_RANK][48];
    const char *names[TV_MAX_RANK];
    int64_t unit[TV_MAX_RANK];
    memcpy(unit, t->block_of, sizeof unit);
    for (int i = 0; i < t->item_count; i++) {
        tvi_text name = tvi_text_start(chars[i], sizeof chars[i]);
        unit[t->letter[i]] /= tvi_max(t->block[i], 1);
        tvi_text_add(&name, "%c", t->letters[t->letter[i]]);
        if (unit[t->letter[i]] > 1)
            tvi_text_add(&name, "/%" PRId64, unit[t->letter[i]]);
        if (t->block[i] > 0)
            tvi_text_add(&name, "%%%" PRId64, t->block[i]);
        names[i] = chars[i];
    }
    return tv_with_axis_names(view, names, (size_t)t->item_count);
}

tv_view *tv_to_layout(tv_view *view, const char *layout)
{
    tag t;
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(parse(&t, layout));
    // For one axis, tv_permute_named() would take all the letters as one name.
    if (t.letter_count != view->rank)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "the layout %.100s names %d axes, but the view has %d",
                             layout, t.letter_count, view->rank);
    TV_AUTO tv_view *ordered = tv_permute_named(view, t.letters);
    if (!ordered || t.item_count == t.letter_count)
        return tv_retain(ordered);

    tv_padding tail = {.before.rank = view->rank, .after.rank = view->rank};
    tv_extents grouped = grouped_items(&t), split = grouped, order = grouped;
    bool ragged = false;
    for (int i = 0; i < grouped.rank; i++) {
        int letter = t.letter[grouped.v[i]];
        int64_t size = ordered->dims[letter].size, blocks = tvi_ceil_div(size, t.block_of[letter]);
        tail.after.v[letter] = blocks * t.block_of[letter] - size;
        ragged |= tail.after.v[letter] > 0;
        split.v[i] = t.block[grouped.v[i]] > 0 ? t.block[grouped.v[i]] : blocks;
        order.v[grouped.v[i]] = i;
    }
    TV_AUTO tv_view *full = ragged ? tv_pad(ordered, &tail, NULL) : tv_retain(ordered);
    TV_AUTO tv_view *blocks = tv_reshape(full, &split);
    TV_AUTO tv_view *placed = tv_permute(blocks, &order);
    return name_items(placed, &t);
}

tv_view *tv_from_layout(tv_view *view, const char *layout, const tv_extents *shape)
{
    tag t;
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(parse(&t, layout));
    tv_extents full = {.rank = t.letter_count};
    bool fits = view->rank == t.item_count && (!shape || shape->rank == t.letter_count);
    for (int i = 0; fits && i < t.item_count; i++) {
        int letter = t.letter[i];
        int64_t size = view->dims[i].size, block = t.block_of[letter];
        if (t.block[i] > 0)
            fits = size == t.block[i];
        else
            fits = tvi_multiply(size, block, &full.v[letter]) &&
                   (!shape ||
                    (shape->v[letter] >= 0 && tvi_ceil_div(shape->v[letter], block) == size));
    }
    if (!fits)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "shape %s is not that of %s in layout %.100s",
                             tvi_quote_shape(view).chars,
                             shape ? tvi_quote(shape).chars : "a tensor", layout);

    tv_extents order = grouped_items(&t);
    TV_AUTO tv_view *grouped = tv_permute(view, &order);
    TV_AUTO tv_view *merged = tvi_reshape_anyhow(grouped, &full);
    tv_selector kept[TV_MAX_RANK];
    for (int i = 0; i < full.rank; i++)
        kept[i] = (tv_selector)TV_SLICE(0, (shape ? shape : &full)->v[i], 1);
    TV_AUTO tv_view *cropped = tv_select(merged, kept, (size_t)full.rank);
    return tv_with_axes(cropped, t.letters);
}

size_t tv_layout_name(const tv_view *view, char *text, size_t size)
{
    char letters[TV_MAX_RANK + 1] = "";
    for (int i = 0; i < tv_rank(view); i++) {
        const char *name = view->dims[i].name;
        if (!name || !is_letter(name[0]) || name[1] != '\0') {
            letters[0] = '\0';
            break;
        }
        letters[i] = (char)(tvi_lowercase(name[0]) - 'a' + 'A');
    }
    tvi_text out = tvi_text_start(text, size);
    tvi_text_add(&out, "%s", letters);
    return out.length;
}
