//! Gives hiprtc's functions the symbol versions that they have in ROCm's `libamdhip64`, beside the plain names that
//! they have in its `libhiprtc`.
//!
//! rustc passes a version script of its own, and GNU ld refuses a second. So this needs the `lld` that comes with
//! rustup's toolchains. Without it the names are plain, and the dynamic linker still binds versioned uses to them.

use std::env::var;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder in which the C compiler finds the toolchain's `lld`.
fn own_linker() -> Option<PathBuf> {
    let sysroot = Command::new(var("RUSTC").ok()?).args(["--print", "sysroot"]).output().ok()?.stdout;
    let host =
        Path::new(std::str::from_utf8(&sysroot).ok()?.trim()).join("lib/rustlib").join(var("HOST").ok()?);
    Some(host.join("bin/gcc-ld")).filter(|folder| folder.join("ld.lld").is_file())
}

fn main() {
    println!("cargo::rerun-if-changed=hiprtc.map");
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    if var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu")
        && let Some(folder) = own_linker()
    {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("hiprtc.map");
        println!("cargo::rustc-cfg=symbol_versions");
        println!("cargo::rustc-cdylib-link-arg=-B{}", folder.display());
        println!("cargo::rustc-cdylib-link-arg=-fuse-ld=lld");
        println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={}", script.display());
        // A versioned name must reach this library's function, even if ROCm's was loaded first.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    }
}
