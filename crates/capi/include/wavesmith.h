/* wavesmith: compiles, assembles and disassembles code for AMD GPUs.
 *
 * Any thread may call any function at any time. Strings are UTF-8 and end with a zero byte.
 * No pointer that is passed in is kept. */

#ifndef WAVESMITH_H
#define WAVESMITH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add failures, so treat any status other than WAVESMITH_OK as one. */
typedef int wavesmith_status;
enum {
    WAVESMITH_OK = 0,
    /* The input is wrong, cannot be read, or uses something that is not supported. */
    WAVESMITH_BAD_INPUT = 1,
    /* The target, an option or an argument is wrong. */
    WAVESMITH_BAD_USAGE = 2,
    /* A fault of wavesmith's own. The library can still be used. */
    WAVESMITH_INTERNAL_ERROR = 3
};

/* What a call produced. Each call below sets *result, whether it succeeds or not, and the caller frees it. */
typedef struct wavesmith_result wavesmith_result;

/* Compiles the `size` bytes at `source`.
 *
 * name     is what messages call the source. Its extension picks the language: .cl is OpenCL C, .hip is HIP,
 *          and any other is LLVM IR, as text or bitcode.
 * target   is a processor such as "gfx1100", or a target id such as "gfx90a:xnack-".
 * options  is NULL, or a list that ends with NULL. Each is one string: "--emit=hsaco" (the default), "--emit=obj",
 *          "--emit=asm", "--mattr=+a,-b", "--triple=T", "--link=FILE", "-DNAME=BODY", "-UNAME", "-IDIR",
 *          "--include=FILE", "-cl-...", "-W...", "-ffp-contract=fast" or "-mcode-object-version=N". */
wavesmith_status wavesmith_compile(const char *name, const void *source, size_t size, const char *target,
                                   const char *const *options, wavesmith_result **result);

/* Assembles text in the syntax of llvm-mc. With a NULL target, the text names its own with .amdgcn_target.
 * It takes the options --emit, --mattr, --triple and -I. */
wavesmith_status wavesmith_assemble(const char *name, const void *source, size_t size, const char *target,
                                    const char *const *options, wavesmith_result **result);

/* Gives the assembly text of a code object or a relocatable object. */
wavesmith_status wavesmith_disassemble(const void *code, size_t size, wavesmith_result **result);

/* The output, which is empty after a failure. A zero byte follows it, so text can be used as a string. */
const void *wavesmith_result_data(const wavesmith_result *result);
size_t wavesmith_result_size(const wavesmith_result *result);

/* The errors of a failure or the warnings of a success, as text for people. Never NULL. */
const char *wavesmith_result_messages(const wavesmith_result *result);

/* Frees a result, with its data and messages. Does nothing with NULL. */
void wavesmith_result_free(wavesmith_result *result);

/* The release, such as "0.1.0". */
const char *wavesmith_version(void);

#ifdef __cplusplus
}
#endif

#endif
