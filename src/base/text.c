// Text building and keyword matching.
#include "base/text.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

tvi_text tvi_text_start(char *chars, size_t size)
{
    if (!chars)
        size = 0;
    if (size > 0)
        chars[0] = '\0';
    return (tvi_text){chars, size, 0};
}

void tvi_text_add(tvi_text *text, const char *format, ...)
{
    size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? text->chars + text->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += (size_t)length;
}

tvi_keyword tvi_keyword_of(const char *typed)
{
    while (tvi_is_space(*typed))
        typed++;
    size_t length = strlen(typed);
    while (length > 0 && tvi_is_space(typed[length - 1]))
        length--;

    tvi_keyword keyword = {{0}};
    if (length < sizeof keyword.chars)
        for (size_t i = 0; i < length; i++)
            keyword.chars[i] =
                (char)(typed[i] == '-' || typed[i] == ' ' ? '_' : tvi_lowercase(typed[i]));
    return keyword;
}

/// `name` ends at a space.
static bool is_named(const char *name, const char *keyword)
{
    for (;; name++, keyword++) {
        name += strspn(name, "_.");
        keyword += strspn(keyword, "_.");
        if (*name == ' ' || *name == '\0' || *name != *keyword)
            return *keyword == '\0' && (*name == ' ' || *name == '\0');
    }
}

tv_status tvi_find_choice(const char *what, const char *const *choices, size_t count,
                          const char *name, unsigned *choice)
{
    TV_TRY(TVI_GIVEN(name));
    TV_TRY(TVI_GIVEN(choice));
    tvi_keyword keyword = tvi_keyword_of(name);
    char chars[256];
    tvi_text offered = tvi_text_start(chars, sizeof chars);
    for (unsigned i = 0; i < count; i++) {
        for (const char *at = choices[i]; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
            if (is_named(at, keyword.chars)) {
                *choice = i;
                return TV_OK;
            }
        }
        int length = (int)strcspn(choices[i], " ");
        if (length > 0)
            tvi_text_add(&offered, "%s%.*s",
                         offered.length == 0 ? ""
                         : i + 1 < count     ? ", "
                                             : " or ",
                         length, choices[i]);
    }
    return TVI_FAIL(TV_ERR_ARGUMENT, "unknown %s '%.100s'; choose %s", what, name, chars);
}
