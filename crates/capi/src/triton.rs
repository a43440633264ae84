//! The code generator that Triton 3.9 loads from `TRITON_AMD_CODEGEN_PATH`.

use std::ffi::{c_char, c_int, c_void};
use std::io::Write;

use wavesmith::{Error, Output, Source};

use crate::foreign::{bytes, optional_text, terminated, text};
use crate::request::usage;
use crate::{Request, survive};

const ABI_VERSION: u32 = 1;

/// Triton passes this for gfx1250 unasked. It is a hint to LLVM's register allocator.
const DEFAULT_FLAG: &str = "amdgpu-anti-hints-for-va-vdst";

#[repr(C)]
pub struct CodegenOptions {
    abi_version: u32,
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    abi: *const c_char,
    flags: *const c_char,
    disabled_passes: *const c_char,
    enable_fp_fusion: u8,
    disable_optimization: u8,
    /// It asks for an optimisation, which cannot change what the code means.
    _canonicalize_gep: u8,
    dump_ir: u8,
    enable_timing: u8,
}

impl CodegenOptions {
    /// The settings that only LLVM could obey, as Triton's users know them.
    unsafe fn unhonoured(&self) -> Result<Vec<String>, Error> {
        let list = |pointer| {
            let list = unsafe { optional_text(pointer, "an option") }?.unwrap_or_default();
            Ok::<_, Error>(list.split_terminator(','))
        };
        let mut found = Vec::from_iter(list(self.abi)?.map(|abi| format!("the ABI {abi}")));
        found.extend(
            list(self.flags)?.filter(|&flag| flag != DEFAULT_FLAG).map(|flag| format!("LLVM's flag {flag}")),
        );
        found.extend(list(self.disabled_passes)?.map(|pass| format!("DISABLE_LLVM_OPT={pass}")));
        for (switch, name) in [
            (self.disable_optimization, "DISABLE_LLVM_OPT"),
            (self.dump_ir, "LLVM_IR_ENABLE_DUMP"),
            (self.enable_timing, "LLVM_ENABLE_TIMING"),
        ] {
            if switch != 0 {
                found.push(name.into());
            }
        }
        Ok(found)
    }
}

/// Triton's interface has no place for warnings.
fn report(warning: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "wavesmith: {warning}");
}

unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(pointer: *mut c_void);
}

/// Triton frees a buffer without saying its size, so C's allocator holds it.
fn handed_over(bytes: &[u8]) -> *mut c_void {
    // SAFETY: the new block has room for the bytes.
    unsafe {
        let block = malloc(bytes.len().max(1));
        if !block.is_null() {
            block.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        block
    }
}

/// Where the output, its size and an error's text go.
type Places<'a> = (Option<&'a mut *mut c_void>, Option<&'a mut usize>, Option<&'a mut *mut c_void>);

fn answer(places: Places, work: impl FnOnce() -> Result<Output, Error>) -> c_int {
    let (Some(data), Some(size), Some(message)) = places else { return 1 };
    *data = std::ptr::null_mut();
    *size = 0;
    *message = std::ptr::null_mut();
    match survive(work) {
        Ok(built) => {
            built.warnings().iter().for_each(report);
            *data = handed_over(built.bytes());
            *size = built.bytes().len();
        }
        Err(error) => *message = handed_over(&terminated(&error.to_string())),
    }
    data.is_null().into()
}

unsafe fn target_options(triple: *const c_char, features: *const c_char) -> Result<[String; 2], Error> {
    let (triple, features) =
        unsafe { (text(triple, "the triple")?, text(features, "the list of features")?) };
    Ok([format!("--triple={triple}"), format!("--mattr={features}")])
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_compile(
    ir: *const c_void,
    ir_size: usize,
    given: *const CodegenOptions,
    assembly: Option<&mut *mut c_void>,
    size: Option<&mut usize>,
    error: Option<&mut *mut c_void>,
) -> c_int {
    answer((assembly, size, error), || unsafe {
        if given.is_null() || (*given).abi_version != ABI_VERSION {
            return Err(usage(format!("wavesmith has only version {ABI_VERSION} of Triton's interface")));
        }
        let given = &*given;
        for setting in given.unhonoured()? {
            report(format_args!("warning: {setting} is not honoured in code generation"));
        }
        let [triple, features] = target_options(given.triple, given.features)?;
        let mut options = vec!["--emit=asm", &triple, &features];
        options.extend((given.enable_fp_fusion != 0).then_some("-ffp-contract=fast"));
        let source = Source::new("kernel.llir", bytes(ir, ir_size)?);
        let target = text(given.processor, "the processor")?;
        Request { source, target: Some(target), options: &options }.compile()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_assemble(
    assembly: *const c_void,
    assembly_size: usize,
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    object: Option<&mut *mut c_void>,
    size: Option<&mut usize>,
    error: Option<&mut *mut c_void>,
) -> c_int {
    answer((object, size, error), || unsafe {
        let [triple, features] = target_options(triple, features)?;
        let source = Source::new("kernel.amdgcn", bytes(assembly, assembly_size)?);
        let target = text(processor, "the processor")?;
        Request { source, target: Some(target), options: &["--emit=obj", &triple, &features] }.assemble()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_free(pointer: *mut c_void) {
    unsafe { free(pointer) }
}

/// Triton puts this in the keys of its cache, so the code of different builds, and LLVM's, never mix there.
#[unsafe(no_mangle)]
pub extern "C" fn triton_amdgpu_revision() -> *const c_char {
    concat!(env!("WAVESMITH_BUILD_NAME"), "\0").as_ptr().cast()
}
