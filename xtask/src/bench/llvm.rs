//! A warm libLLVM, loaded at run time so that nothing in the workspace links it.
#![allow(unsafe_code, reason = "LLVM's C interface is the only way to time it without starting a process")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;

use crate::Result;

type Handle = *mut c_void;

const LIBRARY: &str = "libLLVM.so.22.1";
const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";
const AGGRESSIVE: c_int = 3;
const POSITION_INDEPENDENT: c_int = 2;
const OBJECT_FILE: c_int = 1;

/// Calls `LLVM<name>`. Each argument and the result are given the types that `llvm-c` declares.
macro_rules! call {
    ($library:expr, $name:literal ($($value:expr => $ty:ty),*) -> $result:ty) => {{
        // SAFETY: the signature is the header's, and every handle came from this library and is live.
        unsafe { $library.get::<unsafe extern "C" fn($($ty),*) -> $result>(concat!("LLVM", $name).as_bytes())?($($value),*) }
    }};
}

pub struct Llvm {
    library: Library,
    machine: Handle,
    layout: Handle,
    options: Handle,
}

fn check(status: c_int, message: *mut c_char) -> Result<()> {
    // SAFETY: a call that fails leaves a C string in its message.
    if status == 0 { Ok(()) } else { Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into()) }
}

impl Llvm {
    pub fn load(processor: &str) -> Result<Self> {
        // SAFETY: libLLVM's initialisers have no preconditions.
        let library =
            unsafe { Library::new(LIBRARY) }.map_err(|error| format!("{error}; install LLVM 22"))?;
        call!(library, "InitializeAMDGPUTargetInfo"() -> ());
        call!(library, "InitializeAMDGPUTarget"() -> ());
        call!(library, "InitializeAMDGPUTargetMC"() -> ());
        call!(library, "InitializeAMDGPUAsmPrinter"() -> ());
        call!(library, "InitializeAMDGPUAsmParser"() -> ());
        let mut target = null_mut();
        let mut message = null_mut();
        let processor = CString::new(processor)?;
        let status = call!(library, "GetTargetFromTriple"(
            TRIPLE.as_ptr() => *const c_char, &mut target => *mut Handle, &mut message => *mut *mut c_char) -> c_int);
        check(status, message)?;
        let machine = call!(library, "CreateTargetMachine"(
            target => Handle, TRIPLE.as_ptr() => *const c_char, processor.as_ptr() => *const c_char,
            c"".as_ptr() => *const c_char, AGGRESSIVE => c_int, POSITION_INDEPENDENT => c_int, 0 => c_int) -> Handle);
        let layout = call!(library, "CreateTargetDataLayout"(machine => Handle) -> Handle);
        let options = call!(library, "CreatePassBuilderOptions"() -> Handle);
        call!(library, "PassBuilderOptionsSetSLPVectorization"(options => Handle, 1 => c_int) -> ());
        Ok(Self { library, machine, layout, options })
    }

    /// Parses, optimises and emits a relocatable object. Linking, which we do too, is left out.
    pub fn compile(&self, text: &str, optimises: bool) -> Result<()> {
        let Self { ref library, machine, layout, options } = *self;
        let mut module = null_mut();
        let mut code = null_mut();
        let mut message = null_mut();
        let context = call!(library, "ContextCreate"() -> Handle);
        let buffer = call!(library, "CreateMemoryBufferWithMemoryRangeCopy"(
            text.as_ptr() => *const u8, text.len() => usize, c"kernel".as_ptr() => *const c_char) -> Handle);
        let status = call!(library, "ParseIRInContext"(
            context => Handle, buffer => Handle, &mut module => *mut Handle, &mut message => *mut *mut c_char) -> c_int);
        check(status, message)?;
        call!(library, "SetTarget"(module => Handle, TRIPLE.as_ptr() => *const c_char) -> ());
        call!(library, "SetModuleDataLayout"(module => Handle, layout => Handle) -> ());
        let passes = if optimises { c"default<O3>" } else { c"no-op-module" };
        let failure = call!(library, "RunPasses"(
            module => Handle, passes.as_ptr() => *const c_char, machine => Handle, options => Handle) -> Handle);
        if !failure.is_null() {
            return Err("LLVM's passes failed".into());
        }
        let status = call!(library, "TargetMachineEmitToMemoryBuffer"(
            machine => Handle, module => Handle, OBJECT_FILE => c_int, &mut message => *mut *mut c_char,
            &mut code => *mut Handle) -> c_int);
        check(status, message)?;
        call!(library, "DisposeMemoryBuffer"(code => Handle) -> ());
        call!(library, "ContextDispose"(context => Handle) -> ());
        Ok(())
    }
}
