// Parsing, storing and comparing axis names.
#include "layout/names.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct word {
    const char *chars;
    size_t length;
} word;

bool tvi_same_name(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    for (; tvi_lowercase(*a) == tvi_lowercase(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

static tvi_names *refuse_repeats(tvi_names *names, int rank)
{
    for (int i = 0; i < rank; i++) {
        for (int j = 0; j < i; j++) {
            if (tvi_same_name(names->of[i], names->of[j])) {
                tv_fail(TV_ERR_SHAPE, "axes %d and %d are both named '%s'", j, i, names->of[j]);
                free(names);
                return NULL;
            }
        }
    }
    return names;
}

static tvi_names *store(const word *words, int rank, bool lower)
{
    size_t size = 0;
    for (int i = 0; i < rank; i++)
        size += words[i].length + 1;
    tvi_names *names = tvi_malloc(sizeof *names + size);
    if (!names)
        return NULL;

    atomic_init(&names->references, 1);
    char *next = names->chars;
    for (int i = 0; i < rank; i++) {
        names->of[i] = words[i].length > 0 ? next : NULL;
        for (size_t k = 0; k < words[i].length; k++)
            *next++ = (char)(lower ? tvi_lowercase(words[i].chars[k]) : words[i].chars[k]);
        *next++ = '\0';
    }
    return refuse_repeats(names, rank);
}

tvi_names *tvi_names_new(const char *const *names, int rank)
{
    word words[TV_MAX_RANK];
    for (int i = 0; i < rank; i++)
        words[i] = (word){names[i], names[i] ? strlen(names[i]) : 0};
    return store(words, rank, false);
}

static word trimmed(const char *chars, size_t length)
{
    while (length > 0 && tvi_is_space(chars[length - 1]))
        length--;
    for (; length > 0 && tvi_is_space(*chars); length--)
        chars++;
    return (word){chars, length};
}

// The splitters stop after TV_MAX_RANK + 1 words, which is enough to know that there are too many.

static int split_words(const char *text, word *words)
{
    bool by_commas = strchr(text, ',') != NULL;
    int count = 0;
    while (*text != '\0' && count <= TV_MAX_RANK) {
        size_t length = strcspn(text, by_commas ? "," : " \t\r\n");
        word found = trimmed(text, length);
        bool ended = text[length] != '\0';
        if (found.length > 0 || (by_commas && ended))
            words[count++] = found;
        text += length + ended;
    }
    return count;
}

static int split_letters(word all, word *words)
{
    int count = 0;
    for (size_t i = 0; i < all.length && count <= TV_MAX_RANK; i++) {
        bool continues_character = (all.chars[i] & 0xc0) == 0x80; // in UTF-8
        if (continues_character && count > 0)
            words[count - 1].length++;
        else
            words[count++] = (word){all.chars + i, 1};
    }
    return count;
}

tvi_names *tvi_names_parse(const char *text, int rank)
{
    word words[TV_MAX_RANK + 1];
    int count = split_words(text, words);
    bool letters = count == 1 && !strchr(text, ',') && (rank != 1 || words[0].length == 1);
    if (letters)
        count = split_letters(words[0], words);
    if (count != rank)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "'%.200s' names %s%d axes, but there are %d", text,
                             count > TV_MAX_RANK ? "at least " : "", count, rank);
    return store(words, rank, letters);
}

tvi_names *tvi_names_retain(tvi_names *names)
{
    if (names)
        atomic_fetch_add_explicit(&names->references, 1, memory_order_relaxed);
    return names;
}

void tvi_names_release(tvi_names *names)
{
    if (names && atomic_fetch_sub(&names->references, 1) == 1)
        free(names);
}
