//! Shortens the command's start on Linux. Relocating it would be a fifth of a small compilation's time, and
//! loading the unwinder as a shared library a fifteenth.

use std::env::var;
use std::path::Path;
use std::process::Command;

/// Whether the linker has GCC's unwinder as an archive.
fn has_static_unwinder() -> bool {
    let is_native = var("HOST") == var("TARGET");
    let linker = var("RUSTC_LINKER").ok().or(is_native.then(|| "cc".into()));
    let found =
        linker.and_then(|linker| Command::new(linker).arg("-print-file-name=libgcc_eh.a").output().ok());
    found.is_some_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_file())
}

fn main() {
    let is = |key: &str, value: &str| var(key).is_ok_and(|list| list.split(',').any(|item| item == value));
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // It comes after the shared one, so it has to be taken whole to be taken at all.
        if has_static_unwinder() {
            println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
