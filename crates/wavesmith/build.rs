//! Links the command at a fixed address on Linux. Relocating it is a fifth of a small compilation's time.

use std::env::var;

fn main() {
    let is = |key: &str, value: &str| var(key).is_ok_and(|list| list.split(',').any(|item| item == value));
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
