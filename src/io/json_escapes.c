// A large integer gets an exponent, since json-c keeps the text of a real number. The null
// character and lone surrogates become the bytes that UTF-8 would give them but forbids, so no
// sound string is mistaken for one.
#include "io/json_escapes.h"

#define EXPONENT "E-00000"
#define NULL_BYTES "\xc0\x80"

static constexpr size_t ESCAPE_SIZE = 6;

static bool starts_with(const char *at, const char *end, const char *start)
{
    return (size_t)(end - at) >= strlen(start) && memcmp(at, start, strlen(start)) == 0;
}

/// The value of an escape \uXXXX, or -1.
static long escape_at(const char *at, const char *end)
{
    char digits[5] = "";
    if ((size_t)(end - at) >= ESCAPE_SIZE && starts_with(at, end, "\\u"))
        memcpy(digits, at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, nullptr, 16) : -1;
}

static size_t number_length(const char *at, const char *end)
{
    const char *after = at;
    while (after < end && *after && strchr("0123456789+-.eE", *after))
        after++;
    return (size_t)(after - at);
}

static bool is_large_integer(const char *number, size_t length)
{
    const char *limit = *number == '-' ? "-9223372036854775808" : "18446744073709551615";
    for (size_t i = 1; i < length; i++)
        if (number[i] < '0' || number[i] > '9')
            return false;
    return length != strlen(limit) ? length > strlen(limit) : memcmp(number, limit, length) > 0;
}

/// Each of these handles what is at `at`, and returns how many bytes that is; or 0 to pass it on.
typedef size_t respeller(const char *at, const char *end, bool in_string, char **out);

static size_t protect(const char *at, const char *end, bool in_string, char **out)
{
    if (!in_string) {
        size_t length = number_length(at, end);
        *out = mempcpy(*out, at, length);
        if (length > 0 && is_large_integer(at, length))
            *out = stpcpy(*out, EXPONENT);
        return length;
    }
    long code = escape_at(at, end);
    if (code >> 10 == 0xd800 >> 10 && escape_at(at + ESCAPE_SIZE, end) >> 10 == 0xdc00 >> 10) {
        *out = mempcpy(*out, at, 2 * ESCAPE_SIZE);
        return 2 * ESCAPE_SIZE;
    }
    if (code == 0)
        *out = stpcpy(*out, NULL_BYTES);
    else if (code >> 11 == 0xd800 >> 11)
        *out += sprintf(*out, "\xed%c%c", 0x80 | (int)(code >> 6 & 63), 0x80 | (int)(code & 63));
    else
        return 0;
    return ESCAPE_SIZE;
}

static size_t restore(const char *at, const char *end, bool in_string, char **out)
{
    const uint8_t *bytes = (const uint8_t *)at;
    if (!in_string)
        return starts_with(at, end, EXPONENT) && number_length(at, end) == strlen(EXPONENT)
                   ? strlen(EXPONENT)
                   : 0;
    if (starts_with(at, end, NULL_BYTES)) {
        *out = stpcpy(*out, "\\u0000");
        return 2;
    }
    if (end - at < 3 || bytes[0] != 0xed || bytes[1] >> 5 != 5 || bytes[2] >> 6 != 2)
        return 0;
    *out += sprintf(*out, "\\ud%03x", (bytes[1] & 63U) << 6 | (bytes[2] & 63U));
    return 3;
}

static char *respell(const char *at, size_t *size, size_t most, respeller *change)
{
    char *result = tvi_bytes(most), *out = result;
    if (!result)
        return nullptr;
    bool in_string = false;
    for (const char *end = at + *size; at < end;) {
        size_t taken = change(at, end, in_string, &out);
        if (taken == 0) {
            in_string ^= *at == '"';
            taken = *at == '\\' && end - at > 1 ? 2 : 1;
            out = mempcpy(out, at, taken);
        }
        at += taken;
    }
    *out = '\0';
    *size = (size_t)(out - result);
    return result;
}

char *tvi_json_protect(const char *text, size_t *size)
{
    return respell(text, size, *size + *size / 2, protect);
}

char *tvi_json_restore(const char *text, size_t *size)
{
    return respell(text, size, 3 * *size, restore);
}
