// The values of options, as people type them.
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SPACES[] = " \t\r\n";

static bool accept(const char **at, const char *token)
{
    *at += strspn(*at, SPACES);
    if (strncasecmp(*at, token, strlen(token)) != 0)
        return false;
    *at += strlen(token);
    return true;
}

/// Integers too large for 64 bits saturate, which is what Python does to the bounds of a slice.
static bool accept_integer(const char **at, int64_t *value)
{
    // Word processors and web pages turn '-' into the minus sign or a dash.
    const char *digits = *at;
    bool negative = accept(&digits, "-") || accept(&digits, "\u2212") || accept(&digits, "\u2013");
    digits += !negative && *digits == '+';
    if (*digits < '0' || *digits > '9')
        return false;
    char *end;
    *value = (negative ? -1 : 1) * strtoll(digits, &end, 10);
    *at = end;
    return true;
}

static tv_status unexpected(const char *at, const char *expected)
{
    if (*at == '\0')
        return tv_fail(TV_ERR_ARGUMENT, "expected %s at the end", expected);
    return tv_fail(TV_ERR_ARGUMENT, "expected %s at '%.20s'", expected, at);
}

/// Returns the bracket that must close the list, or "".
static const char *accept_opening(const char **at)
{
    return accept(at, "(") ? ")" : accept(at, "[") ? "]" : "";
}

static bool at_end(const char *at, const char *closing)
{
    return accept(&at, closing) && at[strspn(at, SPACES)] == '\0';
}

tv_status parse_integers(const char *text, tv_extents *values)
{
    const char *closing = accept_opening(&text);
    for (values->rank = 0; !at_end(text, closing); values->rank++) {
        if (values->rank == TV_MAX_RANK)
            return tv_fail(TV_ERR_LIMIT, "there can be at most %d values", TV_MAX_RANK);
        if (!accept_integer(&text, &values->v[values->rank]))
            return unexpected(text, *text || !*closing ? "an integer" : "a closing bracket");
        const char *after = text;
        if (!accept(&text, ",") && !accept(&text, "x") && text == after && !at_end(text, closing))
            return unexpected(text, *text ? "a comma" : "a closing bracket");
    }
    return TV_OK;
}

static bool accept_selector(const char **at, tv_selector *selector)
{
    *selector = (tv_selector)TV_ALL;
    if (accept(at, "...") || accept(at, "\u2026")) {
        selector->kind = TV_SELECT_ELLIPSIS;
        return true;
    }
    bool none = accept(at, "none") || accept(at, "newaxis") || accept(at, "np.newaxis");
    bool has_start = !none && accept_integer(at, &selector->start);
    if (!accept(at, ":")) {
        selector->kind = none ? TV_SELECT_NEW_AXIS : TV_SELECT_INDEX;
        return none || has_start;
    }
    if (!accept(at, "none"))
        accept_integer(at, &selector->stop);
    if (accept(at, ":") && !accept(at, "none"))
        accept_integer(at, &selector->step);
    return true;
}

tv_status parse_subscript(const char *text, tv_selector selectors[MAX_SELECTORS], size_t *count)
{
    const char *closing = accept_opening(&text);
    for (*count = 0; !at_end(text, closing); ++*count) {
        if (*count == MAX_SELECTORS)
            return tv_fail(TV_ERR_LIMIT, "too many indices");
        if (!accept_selector(&text, &selectors[*count]))
            return unexpected(text, "an index, start:stop:step, ... or None");
        if (!accept(&text, ",") && !at_end(text, closing))
            return unexpected(text, *text ? "a comma" : "a closing bracket");
    }
    return TV_OK;
}

tv_status parse_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && at_end(end, "") ? TV_OK
                                          : unexpected(end, "a number such as 0.001 or 1e-3");
}

tv_status parse_bytes(const char *text, size_t *bytes)
{
    static const char *const UNITS[] = {"k", "m", "g", "t"};
    char *end;
    double value = strtod(text, &end);
    const char *at = end;
    for (int i = 0; i < 4; i++) {
        if (accept(&at, UNITS[i])) {
            value *= (double)(INT64_C(1) << 10 * (i + 1));
            accept(&at, "i");
            break;
        }
    }
    accept(&at, "b");
    if (!at_end(at, "") || !(value >= 1 && value < 0x1p62))
        return tv_fail(TV_ERR_ARGUMENT, "expected a size such as 512M or 2GiB");
    *bytes = (size_t)value;
    return TV_OK;
}
