/* Uses libwavesmith as a C program does. python/tests/test_c.py builds and runs this. */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wavesmith.h>

static const char KERNEL[] = "kernel void fill(global int *out) { *out = VALUE; }";
static const char *const DEFINED[] = {"-DVALUE=0x12345", NULL};
static wavesmith_result *first;

static int is_like_first(const wavesmith_result *result) {
    size_t size = wavesmith_result_size(first);
    return wavesmith_result_size(result) == size && !memcmp(wavesmith_result_data(result), wavesmith_result_data(first), size);
}

static void fails(const char *target, const char *const *options, wavesmith_status status, const char *words) {
    wavesmith_result *result;
    assert(wavesmith_compile("fill.cl", KERNEL, strlen(KERNEL), target, options, &result) == status);
    assert(strstr(wavesmith_result_messages(result), words) && wavesmith_result_size(result) == 0);
    wavesmith_result_free(result);
}

static void *work(void *panics) {
    if (panics) fails("gfx942:xnack-", panics, WAVESMITH_INTERNAL_ERROR, "internal error in the pass `allocate` on `fill`");
    for (int round = 0; round < 20; round++) {
        wavesmith_result *result;
        assert(wavesmith_compile("fill.cl", KERNEL, strlen(KERNEL), "gfx942:xnack-", DEFINED, &result) == WAVESMITH_OK);
        assert(is_like_first(result));
        wavesmith_result_free(result);
    }
    return NULL;
}

int main(void) {
    wavesmith_result *text, *again;
    assert(wavesmith_compile("fill.cl", KERNEL, strlen(KERNEL), "gfx942:xnack-", DEFINED, &first) == WAVESMITH_OK);
    assert(!memcmp(wavesmith_result_data(first), "\177ELF", 4) && !*wavesmith_result_messages(first));

    assert(wavesmith_disassemble(wavesmith_result_data(first), wavesmith_result_size(first), &text) == WAVESMITH_OK);
    const char *listing = wavesmith_result_data(text);
    assert(strlen(listing) == wavesmith_result_size(text) && strstr(listing, "0x12345"));
    assert(wavesmith_assemble("fill.s", listing, strlen(listing), NULL, NULL, &again) == WAVESMITH_OK);
    assert(is_like_first(again));
    wavesmith_result_free(text);
    wavesmith_result_free(again);

    fails("gfx942", NULL, WAVESMITH_BAD_INPUT, "fill.cl:1:44");
    fails("gfx9999", DEFINED, WAVESMITH_BAD_USAGE, "gfx9999");
    fails(NULL, DEFINED, WAVESMITH_BAD_USAGE, "needs a target");
    fails("gfx942", (const char *[]){"--emit=exe", NULL}, WAVESMITH_BAD_USAGE, "--emit=exe");
    assert(wavesmith_disassemble(NULL, 4, &text) == WAVESMITH_BAD_USAGE);
    wavesmith_result_free(text);
    assert(wavesmith_disassemble("junk", 4, &text) == WAVESMITH_BAD_INPUT);
    wavesmith_result_free(text);
    assert(wavesmith_disassemble("junk", 4, NULL) == WAVESMITH_BAD_USAGE);
    wavesmith_result_free(NULL);

    const char *panics[] = {"-DVALUE=1", "-fpanic-after=allocate", NULL};
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) assert(!pthread_create(&threads[index], NULL, work, index ? NULL : panics));
    for (int index = 0; index < 4; index++) assert(!pthread_join(threads[index], NULL));
    wavesmith_result_free(first);
    printf("libwavesmith %s works\n", wavesmith_version());
}
