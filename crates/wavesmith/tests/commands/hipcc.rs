//! `wavesmith hipcc`, and C++ names in the other subcommands.

use crate::Folder;

const SOURCE: &str = "#include <hip/hip_runtime.h>
#include \"value.h\"
template <int n> __global__ void put(int *out) { out[n - 1] = n * VALUE; }
void launch(int *out) {
  put<1><<<1, 1>>>(out);
  put<2><<<1, 1>>>(out);
}
";

fn project() -> Folder {
    Folder::with(&[
        ("put.cpp", SOURCE),
        ("system/value.h", "#define VALUE 21\n"),
        ("flags", "-isystem 'system' -O3"),
    ])
}

#[test]
fn it_bundles_the_kernels_that_host_code_launches() {
    let folder = project();
    folder.succeed("hipcc --genco --offload-arch=gfx942,gfx1100 -std=c++17 -fPIC @flags put.cpp");
    let run = |kernel: &str| format!("run put.hsaco --mcpu gfx942 --kernel {kernel} out=-:1xi32");
    assert_eq!(folder.succeed(&run("put<1>")).trim(), "21");
    folder.fail(&run("put"), 1, "'put' could be any of put<1>(int*), put<2>(int*)");
    folder.fail(&run("_Z3putILi2EEvPi"), 3, "put<2>(int*)+0x");
    assert!(folder.succeed("info put.hsaco").contains("put<2>(int*)\n  symbol     _Z3putILi2EEvPi\n"));
}

#[test]
fn it_gives_the_earlier_stages() {
    let folder = project();
    let hipcc = |flags: &str| folder.succeed(&format!("hipcc @flags put.cpp {flags}"));
    assert!(hipcc("-E").contains("# 1 \"system/value.h\"\n"));
    assert!(hipcc("-E -P").starts_with("template <int n>"));
    assert_eq!(hipcc("-M -MP -MT out"), "out: put.cpp \\\n  system/value.h\n\nsystem/value.h:\n");
    assert!(hipcc("--cuda-device-only -S --offload-arch=gfx1100 -o -").contains("s_endpgm"));
    let files = folder.file_count();
    hipcc("-fsyntax-only");
    assert_eq!(folder.file_count(), files);
}

#[test]
fn it_shows_a_search_path_as_clang_does() {
    let (status, _, shown) = project().run("hipcc -x hip -E -v -Isystem -");
    assert!(
        status == 0 && shown.contains("#include <...> search starts here:\n system\nEnd of search list."),
        "{shown}"
    );
}

#[test]
fn it_refuses_what_it_cannot_do() {
    let folder = project();
    folder.fail("hipcc -c --offload-arch=gfx1100 put.cpp", 2, "compiles only device code");
    folder.fail("hipcc --genco --offload-arch=gfx1100 @flags -funsigned-char put.cpp", 2, "unknown option");
    folder.fail("hipcc --genco --offload-arch=gfx1100,gfx942 -S put.cpp", 2, "give one --offload-arch");
}
