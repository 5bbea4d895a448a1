// Text building and keyword matching.
#include "base/text.h"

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
