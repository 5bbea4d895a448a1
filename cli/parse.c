// The values of options, as people type them.
#include "cli.h"

#include <strings.h>
#include <unistd.h>

static const char SPACES[] = " \t\r\n";

static bool accept(const char **at, const char *token)
{
    *at += strspn(*at, SPACES);
    if (strncasecmp(*at, token, strlen(token)) != 0)
        return false;
    *at += strlen(token);
    return true;
}

/// Word processors and web pages turn '-' into the minus sign or a dash.
static bool accept_minus(const char **at)
{
    return accept(at, "-") || accept(at, "\u2212") || accept(at, "\u2013");
}

/// Integers too large for 64 bits saturate, which is what Python does to the bounds of a slice.
static bool accept_integer(const char **at, int64_t *value)
{
    const char *digits = *at;
    bool negative = accept_minus(&digits);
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

tv_status parse_widths(const char *text, int rank, tv_padding *widths)
{
    int64_t values[2 * TV_MAX_RANK + 1];
    int count = 0;
    while (*(text += strspn(text, "()[], \t\r\n")) && count <= 2 * TV_MAX_RANK)
        if (!accept_integer(&text, &values[count++]))
            return unexpected(text, "an integer");
    if (count != 1 && count != 2 && (count != 2 * rank || count == 0))
        return tv_fail(TV_ERR_ARGUMENT, "expected 1 or 2 widths, or 2 for each of %d axes, not %d",
                       rank, count);
    widths->before.rank = widths->after.rank = rank;
    for (int i = 0; i < rank; i++) {
        widths->before.v[i] = values[2 * i % count];
        widths->after.v[i] = values[(2 * i + 1) % count];
    }
    return TV_OK;
}

static bool accept_real(const char **at, double *value)
{
    const char *digits = *at;
    double sign = accept_minus(&digits) ? -1 : 1;
    char *end;
    *value = sign * strtod(digits, &end);
    *at = end == digits ? *at : end;
    return end != digits;
}

static tv_status accept_numbers(const char *text, double *values, int64_t *count)
{
    const char *closing = accept_opening(&text);
    do {
        double divisor = 1;
        if (!accept_real(&text, &values[*count]) ||
            (text[strspn(text, SPACES)] == '/' &&
             !(accept(&text, "/") && accept_real(&text, &divisor))))
            return unexpected(text, "a number such as 0.5, 1e-3 or 1/255");
        if (divisor == 0)
            return tv_fail(TV_ERR_ARGUMENT, "a number is divided by zero");
        values[(*count)++] /= divisor;
        const char *after = text;
        if (!accept(&text, ",") && text == after && !at_end(text, closing))
            return unexpected(text, *text ? "a comma" : "a closing bracket");
    } while (!at_end(text, closing));
    return TV_OK;
}

tv_view *parse_numbers(const char *text)
{
    const char *at = text;
    int64_t integer, count = 0;
    if (accept_integer(&at, &integer) && at_end(at, "") && llabs(integer) < INT64_MAX) {
        TV_AUTO tv_view *one = tv_wrap(&integer, sizeof integer, TV_I64, TV_EXTENTS(1), NULL);
        return tv_clone(one, NULL);
    }
    size_t size = (strlen(text) + 1) * sizeof(double);
    double *values = malloc(size);
    tv_status status = values ? accept_numbers(text, values, &count) : out_of_memory();
    TV_AUTO tv_view *list =
        status == TV_OK ? tv_wrap(values, size, TV_F64, TV_EXTENTS(count), NULL) : NULL;
    tv_view *numbers = tv_clone(list, NULL);
    free(values);
    return numbers;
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

tv_status split_name(const char *argument, bool (*acceptable)(const char *path), char **path,
                     const char **name)
{
    *name = NULL;
    if (!(*path = strdup(argument)))
        return out_of_memory();
    for (char *colon = *path; access(argument, F_OK) != 0 && (colon = strchr(colon, ':'));
         *colon++ = ':') {
        *colon = '\0';
        if (acceptable(*path)) {
            *name = colon[1] ? colon + 1 : NULL;
            break;
        }
    }
    return TV_OK;
}
