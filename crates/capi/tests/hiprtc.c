/* Uses libwavesmith as a client of hiprtc does. It leaves direct.hsaco and linked.hsaco for its caller to run. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Program *Program;
typedef struct Linker *Linker;
enum { INVALID_INPUT = 3, INVALID_PROGRAM, INVALID_OPTION, COMPILATION, TOO_LATE = 8, TOO_EARLY, UNKNOWN_NAME };
enum { BITCODE = 100, LINKING = 100 };

int hiprtcVersion(int *, int *);
const char *hiprtcGetErrorString(int);
int hiprtcCreateProgram(Program *, const char *, const char *, int, const char **, const char **);
int hiprtcDestroyProgram(Program *);
int hiprtcAddNameExpression(Program, const char *);
int hiprtcCompileProgram(Program, int, const char **);
int hiprtcGetLoweredName(Program, const char *, const char **);
int hiprtcGetProgramLogSize(Program, size_t *);
int hiprtcGetProgramLog(Program, char *);
int hiprtcGetCodeSize(Program, size_t *);
int hiprtcGetCode(Program, char *);
int hiprtcGetBitcodeSize(Program, size_t *);
int hiprtcGetBitcode(Program, char *);
int hiprtcLinkCreate(unsigned, int *, void **, Linker *);
int hiprtcLinkAddData(Linker, int, void *, size_t, const char *, unsigned, int *, void **);
int hiprtcLinkAddFile(Linker, int, const char *, unsigned, int *, void **);
int hiprtcLinkComplete(Linker, void **, size_t *);
int hiprtcLinkDestroy(Linker);

static const char *OPTIONS[] = {"--offload-arch=gfx1100", "-O3", "-D", "STEP=2", "-fgpu-rdc"};
static char buffer[1 << 20];

static void save(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert(fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static void compile_a_template(void) {
    const char *header = "template <int n> constexpr int times = n * STEP;", *header_name = "sub/times.h", *name;
    const char *source = "#include \"sub/times.h\"\n"
                         "namespace a { template <int n> __global__ void put(int *out) { *out = times<n>; } }\n"
                         "__constant__ int table[2];\n";
    Program program;
    size_t size;
    assert(!hiprtcCreateProgram(&program, source, "put.cu", 1, &header, &header_name));
    assert(!hiprtcAddNameExpression(program, "a::put<STEP + 19>") && !hiprtcAddNameExpression(program, "&table"));
    assert(hiprtcGetLoweredName(program, "&table", &name) == TOO_EARLY);
    assert(hiprtcGetCodeSize(program, &size) == INVALID_PROGRAM);
    assert(!hiprtcCompileProgram(program, 4, OPTIONS));
    assert(hiprtcAddNameExpression(program, "a::put<1>") == TOO_LATE);
    assert(hiprtcGetLoweredName(program, "a::put<1>", &name) == UNKNOWN_NAME);
    assert(!hiprtcGetLoweredName(program, "a::put<STEP+19>", &name) && !strcmp(name, "_ZN1a3putILi21EEEvPi"));
    assert(!hiprtcGetLoweredName(program, "&table", &name) && !strcmp(name, "table"));
    assert(!hiprtcGetProgramLogSize(program, &size) && size == 0);
    assert(hiprtcGetBitcodeSize(program, &size) == INVALID_PROGRAM);
    assert(!hiprtcGetCodeSize(program, &size) && !hiprtcGetCode(program, buffer));
    save("direct.hsaco", buffer, size);
    assert(!hiprtcDestroyProgram(&program));
}

static void report_faults(void) {
    const char *unknown = "--no-such-option";
    Program program;
    size_t size;
    assert(hiprtcCreateProgram(&program, NULL, NULL, 0, NULL, NULL) == INVALID_INPUT);
    assert(!hiprtcCreateProgram(&program, "__global__ void k() {\n  missing();\n}", "bad.cu", 0, NULL, NULL));
    assert(hiprtcCompileProgram(program, 1, &unknown) == INVALID_OPTION);
    assert(hiprtcCompileProgram(program, 1, OPTIONS) == COMPILATION);
    assert(!hiprtcGetProgramLogSize(program, &size) && !hiprtcGetProgramLog(program, buffer));
    assert(strlen(buffer) + 1 == size && strstr(buffer, "bad.cu:2:3"));
    assert(!strcmp(hiprtcGetErrorString(COMPILATION), "HIPRTC_ERROR_COMPILATION"));
    assert(!hiprtcDestroyProgram(&program));
}

static size_t compile_for_linking(const char *source) {
    Program program;
    size_t size;
    assert(!hiprtcCreateProgram(&program, source, NULL, 0, NULL, NULL) && !hiprtcCompileProgram(program, 5, OPTIONS));
    assert(!hiprtcGetBitcodeSize(program, &size) && !hiprtcGetBitcode(program, buffer));
    assert(!hiprtcDestroyProgram(&program));
    return size;
}

static void link_programs(void) {
    char ir[] = "define i32 @base() { ret i32 20 }";
    Linker linker;
    void *code;
    size_t size = compile_for_linking("__device__ int twice(int x) { return STEP * x; }");
    save("twice.bc", buffer, size);
    size = compile_for_linking("__device__ int twice(int); extern \"C\" __device__ int base();\n"
                               "__global__ void k(int *out) { *out = twice(base() + 1); }");
    assert(!hiprtcLinkCreate(0, NULL, NULL, &linker));
    assert(!hiprtcLinkAddData(linker, BITCODE, buffer, size, "k", 0, NULL, NULL));
    assert(!hiprtcLinkAddFile(linker, BITCODE, "twice.bc", 0, NULL, NULL));
    assert(!hiprtcLinkAddData(linker, BITCODE, ir, strlen(ir), "base.ll", 0, NULL, NULL));
    assert(!hiprtcLinkComplete(linker, &code, &size));
    save("linked.hsaco", code, size);
    assert(!hiprtcLinkAddData(linker, BITCODE, ir, 9, "cut.ll", 0, NULL, NULL));
    assert(hiprtcLinkComplete(linker, &code, &size) == LINKING);
    assert(!hiprtcLinkDestroy(linker));
}

int main(void) {
    int major, minor;
    assert(!hiprtcVersion(&major, &minor) && major == 9);
    compile_a_template();
    report_faults();
    link_programs();
    return 0;
}
