// tenview copy: applies the steps to the tensors of one file, and saves them as another.
#include "ome.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>

static const char HELP[] =
    "Usage: tenview copy SRC[:NAME] DST[:NAME] [STEPS] [OPTIONS]\n"
    "\n"
    "Copies tensors to a new file, in one pass. DST ends in .npy, .npz, .safetensors, .zarr, "
    ".tif,\n"
    ".png or .raw, or is a model directory. SRC:NAME takes one tensor, a Zarr group, or those "
    "that\n"
    "match a pattern. DST:NAME adds to a file. Steps apply in the order given.\n"
    "\n" STEPS_HELP "\n"
    "On a whole file, --dtype with a float type touches only floats, and --quantize only floats\n"
    "with two axes or more. Scales beside a weight are applied, and written.\n"
    "  --only PATTERN      apply the steps that follow just to these tensors\n"
    "  --except PATTERN    or to all but these. After the last step, either is for all steps\n"
    "\n"
    "How DST is stored:\n"
    "  --codec NAME[:N]    none, zstd (Zarr's default), gzip, zlib, lz4, blosc-lz4, blosc-zstd;\n"
    "                      for .npz, deflate; for TIFF, deflate, lzw, zstd\n"
    "  --chunks SHAPE      Zarr's chunks, with -1 for a whole axis; or TIFF's tiles\n"
    "  --shards SHAPE      put the chunks in each such block into one file\n"
    "  --chunk-order AXES  of the axes within a chunk\n"
    "  --checksum          a CRC-32C for each chunk\n"
    "  --fill X            Zarr's fill value\n"
    "  --shard-size SIZE   the most in each safetensors file of a model (default 5 GB)\n"
    "  --format NAME       in place of the ending: zarr2, zarr3, model, npy, raw, ...\n"
    "\n"
    "Options:\n"
    "  --rounding MODE   from float to integer: toward_zero (default), nearest_even (default of\n"
    "                    --quantize), nearest_away\n"
    "  --overflow MODE   for a value that does not fit: error (default), saturate, wrap\n"
    "  --force           replace DST if it exists\n"
    "  --sync            wait until DST is on disk\n"
    "  --threads N       use at most N threads\n"
    "  --budget SIZE     use at most this much memory for data (default 256M)\n"
    "  --verbose         say what was written, and how fast\n"
    "\n" RAW_HELP "\n"
    "Examples:\n"
    "  tenview copy w.npy hwio.npy --permute 2,3,1,0 --dtype float16\n"
    "  tenview copy stack.tif scan.zarr --chunks 64,64,64 --shards 256,256,256\n"
    "  tenview copy gpt2 gpt2-bf16 --dtype bfloat16\n"
    "  tenview copy a.safetensors b.safetensors --only '*.mlp.*' --quantize int8 --axis 0\n"
    "  tenview copy nv12.npy rgb.png --from-format nv12 --matrix bt709 --range limited \\\n"
    "      --to-format rgb --resample 360,640,3\n";

// clang-format off
#define SETTINGS(X)                                                                                \
    X(ROUNDING, "rounding") X(OVERFLOW, "overflow") X(THREADS, "threads") X(BUDGET, "budget")      \
    X(CODEC, "codec") X(CHUNKS, "chunks") X(SHARDS, "shards") X(CHUNK_ORDER, "chunk-order")        \
    X(FILL, "fill") X(SHARD_SIZE, "shard-size") X(FORMAT, "format")
// clang-format on

enum {
    FORCE = AFTER_PATTERN_KEYS,
    SYNC,
    VERBOSE,
    SETTINGS(STEP_KEY) CHECKSUM
};

static const struct option OPTIONS[] = {
    STEP_OPTIONS(STEP_OPTION) SETTINGS(STEP_OPTION) // and:
    {"only", required_argument, NULL, ONLY},
    {"except", required_argument, NULL, EXCEPT},
    {"checksum", no_argument, NULL, CHECKSUM},
    {"force", no_argument, NULL, FORCE},
    {"sync", no_argument, NULL, SYNC},
    {"verbose", no_argument, NULL, VERBOSE},
    RAW_OPTIONS,
    {0},
};

typedef struct job {
    conversion conversion;
    tv_copy_options copy;
    tv_write_options write;
    char *path;
    progress progress;
} job;

static tv_status set_threads(const char *text)
{
    tv_extents values;
    TV_TRY(parse_integers(text, &values));
    if (values.rank != 1 || values.v[0] < 1)
        return tv_fail(TV_ERR_ARGUMENT, "expected a number from 1 up");
    return tv_set_threads(values.v[0] < TV_MAX_THREADS ? (int)values.v[0] : TV_MAX_THREADS);
}

static tv_status set_fill(const char *text, tv_scalar *fill)
{
    TV_AUTO tv_view *number = parse_numbers(text);
    if (number && tv_count(number) != 1)
        return tv_fail(TV_ERR_ARGUMENT, "expected one number");
    fill->dtype = tv_dtype_of(number);
    return tv_read(number, NULL, fill->bytes, sizeof fill->bytes);
}

static tv_status apply_setting(job *j, const given_option *option)
{
    tv_encoding *e = &j->conversion.asked;
    switch (option->key) {
    case ROUNDING: return tv_rounding_from_name(option->value, &j->conversion.rules.cast.rounding);
    case OVERFLOW: return tv_overflow_from_name(option->value, &j->conversion.rules.cast.overflow);
    case THREADS: return set_threads(option->value);
    case BUDGET: return parse_bytes(option->value, &j->copy.budget);
    case SHARD_SIZE: return parse_bytes(option->value, &j->write.shard_size);
    case CHUNKS: return parse_integers(option->value, &e->chunks);
    case SHARDS: return parse_integers(option->value, &e->shards);
    case CHUNK_ORDER: return parse_integers(option->value, &e->order);
    case FILL: return set_fill(option->value, &e->fill);
    case CODEC: e->codec = option->value; return TV_OK;
    case CHECKSUM: e->checksum = true; return TV_OK;
    case FORMAT: j->write.format = option->value; return TV_OK;
    case FORCE: j->write.if_exists = TV_IF_EXISTS_REPLACE; return TV_OK;
    case SYNC: j->write.sync = true; return TV_OK;
    default: return TV_OK;
    }
}

static tv_status is_model_directory(const source *from, bool *answer)
{
    struct stat facts = {};
    const bool failed =
        strcmp(tv_file_format(from->file), "safetensors") == 0 && stat(from->path, &facts) != 0;
    *answer = S_ISDIR(facts.st_mode);
    return failed ? tv_fail(TV_ERR_IO, "%s: %s", from->path, strerror(errno)) : TV_OK;
}

static bool implies_format(const char *path)
{
    return tv_file_format_for_path(path, NULL) != NULL;
}

/// What is added to a store takes its version, unless the option says otherwise.
static tv_status find_zarr_version(job *j)
{
    bool needs_zarr2;
    TV_TRY(check_ome(&j->conversion, &needs_zarr2));
    if (j->write.format && strcasecmp(j->write.format, "zarr") != 0) {
        j->conversion.to_zarr2 = strcasecmp(j->write.format, "zarr2") == 0;
        return TV_OK;
    }
    const char *ending = strcasestr(j->path, ".zarr/");
    const bool is_inside = ending && ending[strlen(".zarr/")] != '\0';
    if (!is_inside && !j->write.name) {
        j->conversion.to_zarr2 = needs_zarr2;
        j->write.format = needs_zarr2 ? "zarr2" : j->write.format;
        return TV_OK;
    }
    char *root = strndup(j->path, is_inside ? (size_t)(ending - j->path) + strlen(".zarr")
                                            : strlen(j->path));
    if (!root)
        return out_of_memory();
    tv_file *store = tv_file_open(root, NULL);
    const tv_status status = store ? TV_OK : tv_last_status();
    j->conversion.to_zarr2 = store && strcmp(tv_file_format(store), "zarr2") == 0;
    tv_file_close(store);
    free(root);
    return is_system_failure(status) ? status : TV_OK;
}

static tv_status choose_destination(job *j, const char *argument)
{
    conversion *c = &j->conversion;
    TV_TRY(split_name(argument, implies_format, &j->path, &j->write.name));
    bool from_model;
    TV_TRY(is_model_directory(c->from, &from_model));
    // A model's name may have dots, so only an ending that is known means a file.
    static const char OTHER_FORMATS[] =
        "*.@(bin|ckpt|gguf|h5|hdf5|keras|msgpack|onnx|pb|pkl|pt|pth|tflite)";
    if (from_model && !j->write.format && !implies_format(j->path) &&
        fnmatch(OTHER_FORMATS, j->path, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        j->write.format = "model";
    if (!(c->format = tv_file_format_for_path(j->path, j->write.format)))
        return tv_last_status();
    if (writes(c, "model") && from_model && !c->from->is_one &&
        fnmatch("*.index.json", j->path, FNM_CASEFOLD) != 0)
        j->write.carry_from = c->from->path;
    c->rules.among_many = !c->from->is_one;
    c->rules.keep_scales = writes(c, "safetensors") || writes(c, "model") || !c->from->is_one;
    return writes(c, "zarr") ? find_zarr_version(j) : TV_OK;
}

/// One tensor keeps its name, unless it is given another or becomes a Zarr store of its own.
static void pass_on_labels(job *j)
{
    conversion *c = &j->conversion;
    bool zarr = writes(c, "zarr"), checkpoint = writes(c, "safetensors") || writes(c, "model");
    const char *attributes = c->from->attributes;
    if (c->from->is_one && (j->write.name || zarr))
        c->entries->name = NULL;
    if (zarr || (checkpoint && !j->write.name))
        j->write.attributes = attributes;
    else
        c->drops_attributes |= attributes != NULL;
}

static void report(const job *j, double elapsed)
{
    const conversion *c = &j->conversion;
    char shape[24 * TV_MAX_RANK];
    tv_extents sizes = tv_shape(c->entries->view);
    tv_extents_text(&sizes, shape, sizeof shape);
    print_text(stdout, j->path);
    if (c->from->is_one)
        printf(": %s %s", tv_dtype_name(tv_dtype_of(c->entries->view)), shape);
    else
        printf(": %zu tensor%s", c->count, c->count == 1 ? "" : "s");
    printf(", %s in %.3f s (%s/s)\n", format_bytes((double)c->bytes).chars, elapsed,
           format_bytes((double)c->bytes / elapsed).chars);
}

static tv_status copy(job *j, const arguments *given)
{
    conversion *c = &j->conversion;
    TV_TRY(choose_destination(j, given->files[1]));
    TV_TRY(plan_conversion(c));
    pass_on_labels(j);
    j->progress.total = c->bytes;
    begin_progress(&j->progress, &j->copy);
    tv_status status = suggest_force(tv_save_all(j->path, c->entries, c->count, &j->write));
    double elapsed = end_progress(&j->progress);
    if (status == TV_ERR_OVERFLOW)
        return tv_fail(status, "%s: %s; add --overflow saturate, or wrap, to convert it anyway",
                       c->from->path, tv_last_error());
    TV_TRY(status);
    if (c->drops_attributes)
        print_note("%s has no place for attributes of %s", j->path, c->from->argument);
    if (c->drops_fill)
        print_note(
            "a fill value of %s does not fit its new type, and becomes 0; --fill sets another",
            c->from->argument);
    if (c->drops_encoding)
        print_note("Zarr version 2 has no place for the shards, checksum or chunk order of %s",
                   c->from->argument);
    if (c->drops_fractions && !c->from->is_one && (writes(c, "model") || writes(c, "safetensors")))
        print_note("--dtype has dropped the fractions of floats; for weights, use --quantize");
    if (j->write.carry_from)
        note_stale_files(c, j->path);
    if (find_option(given, VERBOSE))
        report(j, elapsed);
    return TV_OK;
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    AUTO_SOURCE from = {};
    job j = {.conversion = {&from, given,
                            .rules = {.cast.overflow = TV_OVERFLOW_ERROR, .copy = &j.copy}},
             .copy = interruptible(),
             .write = {.if_exists = TV_IF_EXISTS_FAIL, .copy = &j.copy}};
    for (int i = 0; i < given->option_count; i++)
        TV_TRY(blame(&given->options[i], apply_setting(&j, &given->options[i])));
    TV_TRY(open_source(&from, given->files[0], given));
    tv_status status = copy(&j, given);
    end_conversion(&j.conversion);
    free(j.path);
    return status;
}

const command COPY_COMMAND = {
    "copy", "slice, permute and convert tensors into a new file", HELP, OPTIONS, 2, "SRC and DST",
    run};
