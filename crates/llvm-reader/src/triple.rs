//! Which targets' modules are read.

use wavesmith_support::{Loc, Result, bail};

/// Another target's IR has its own address spaces and calling conventions, so its code would be wrong here.
pub fn check_triple(loc: Loc, triple: &str) -> Result<()> {
    let architecture = triple.split('-').next().unwrap_or_default();
    if !matches!(architecture, "" | "unknown" | "amdgcn") && !architecture.starts_with("amdgpu") {
        bail!(loc, "this is LLVM IR for another target, {triple}; make it for amdgcn-amd-amdhsa");
    }
    Ok(())
}
