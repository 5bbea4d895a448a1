// The limit of a case: a loop that reads as many bytes as its source has, and writes as many as its
// destination has, with this CPU's widest vectors.
#include <tenview/backend.h>
#include <tenview/runtime.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
typedef __m512i vector;
#define STREAM _mm512_stream_si512
#elif defined(__AVX__)
typedef __m256i vector;
#define STREAM _mm256_stream_si256
#elif defined(__x86_64__)
typedef __m128i vector;
#define STREAM _mm_stream_si128
#else
typedef long vector __attribute__((vector_size(16)));
#define STREAM(to, value) (*(to) = (value))
#endif

typedef struct job {
    vector *dst;
    const vector *src;
    size_t steps, writes, reads; ///< for each thread; and vectors in each step
    bool stream;
} job;

static inline __attribute__((always_inline)) void run(job j, size_t thread, size_t writes,
                                                      size_t reads)
{
    vector *dst = j.dst + thread * j.steps * writes;
    const vector *src = j.src + thread * j.steps * reads;
    for (size_t step = 0; step < j.steps; step++) {
        vector value = *src++;
        for (size_t i = 1; i < reads; i++)
            value ^= *src++;
        __asm__("" : "+m"(*dst)); // or the compiler calls memcpy
        for (size_t i = 0; i < writes; i++, dst++) {
            if (j.stream)
                STREAM(dst, value);
            else
                *dst = value;
        }
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static tv_status task(void *context, size_t thread)
{
    job j = *(job *)context;
    if (j.writes == 1 && j.reads == 1)
        run(j, thread, 1, 1);
    else
        run(j, thread, j.writes, j.reads);
    return TV_OK;
}

TV_API void limit(char *dst, size_t dst_size, const char *src, size_t src_size, int threads,
                  bool stream);

void limit(char *dst, size_t dst_size, const char *src, size_t src_size, int threads, bool stream)
{
    size_t least = dst_size < src_size ? dst_size : src_size;
    job j = {.dst = (vector *)(dst + -(uintptr_t)dst % 64),
             .src = (const vector *)(src + -(uintptr_t)src % 64),
             .steps = (least - 64) / sizeof(vector) / (size_t)threads,
             .writes = dst_size / least,
             .reads = src_size / least,
             .stream = stream};
    tv_set_threads(threads);
    tv_parallel_for((size_t)threads, task, &j);
}
