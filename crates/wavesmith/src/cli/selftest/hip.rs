//! The few calls of the HIP runtime that load a code object and launch a kernel.

#![allow(unsafe_code, reason = "the runtime is a C library that is found at run time")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{from_mut, null_mut};

use libloading::Library;

const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
/// Several times the size of any release's `hipDeviceProp_t`, which starts with a name of 256 bytes.
const PROPERTIES_BYTES: usize = 8192;
const NAME_BYTES: usize = 256;

type Handle = *mut c_void;

pub struct Runtime(Library);

/// Calls a function that returns a `hipError_t`. Each argument has its C type after `=>`.
macro_rules! call {
    ($runtime:expr, $name:literal $(, $value:expr => $type:ty)*) => {
        // SAFETY: each use spells the prototype of hip_runtime_api.h, and passes memory that is large enough.
        match unsafe { $runtime.0.get::<unsafe extern "C" fn($($type),*) -> c_int>($name.as_bytes()) } {
            Ok(function) => $runtime.check($name, unsafe { function($($value),*) }),
            Err(_) => Err(format!("the library has no {}", $name)),
        }
    };
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

impl Runtime {
    /// Loads the library at `path`, or else the one that is installed.
    pub fn load(path: Option<&Path>) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers, which is what the user asked for.
        let open = |path: &Path| unsafe { Library::new(path) }.map(Self);
        if let Some(path) = path {
            return open(path).map_err(|error| format!("cannot load the HIP runtime: {error}"));
        }
        let rocm = PathBuf::from(std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("lib");
        let names =
            ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "amdhip64_7.dll", "amdhip64_6.dll"];
        let found =
            names.iter().flat_map(|name| [rocm.join(name), name.into()]).find_map(|path| open(&path).ok());
        found.ok_or_else(|| {
            "no HIP runtime is installed; if one is, give its libamdhip64 with --runtime".into()
        })
    }

    fn check(&self, name: &str, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: this is its prototype, and it returns a static string or null.
        let words = unsafe {
            let describe = self.0.get::<unsafe extern "C" fn(c_int) -> *const c_char>(b"hipGetErrorString");
            describe
                .ok()
                .map(|describe| describe(status))
                .filter(|text| !text.is_null())
                .map(|text| CStr::from_ptr(text))
        };
        Err(format!("{name} gave error {status}: {}", words.unwrap_or(c"unknown").to_string_lossy()))
    }

    /// Picks the device, and gives the runtime's version and the device's name and target id.
    pub fn open(&self, device: c_int) -> Result<(c_int, String, Option<String>), String> {
        let mut version = 0;
        let mut properties = [0u64; PROPERTIES_BYTES / 8];
        call!(self, "hipInit", 0 => c_uint)?;
        call!(self, "hipSetDevice", device => c_int)?;
        call!(self, "hipRuntimeGetVersion", &mut version => *mut c_int)?;
        call!(self, "hipGetDeviceProperties", properties.as_mut_ptr() => *mut u64, device => c_int)?;
        // The place of `gcnArchName` differs between releases.
        let bytes: Vec<u8> = properties.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let id = memchr::memmem::find(&bytes[NAME_BYTES..], b"gfx").map(|at| text(&bytes[NAME_BYTES + at..]));
        Ok((version, text(&bytes), id))
    }

    /// Runs a kernel whose one argument is a buffer.
    pub fn run(
        &self,
        code: &[u8],
        kernel: &str,
        [grid, block]: [u32; 2],
        data: &mut [u8],
    ) -> Result<(), String> {
        let name = CString::new(kernel).map_err(|error| error.to_string())?;
        let (mut module, mut function, mut buffer): (Handle, Handle, Handle) =
            (null_mut(), null_mut(), null_mut());
        let (host, size): (Handle, _) = (data.as_mut_ptr().cast(), data.len());
        call!(self, "hipModuleLoadData", &mut module => *mut Handle, code.as_ptr() => *const u8)?;
        let mut launch = || {
            call!(self, "hipModuleGetFunction", &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char)?;
            call!(self, "hipMalloc", &mut buffer => *mut Handle, size => usize)?;
            call!(self, "hipMemcpy", buffer => Handle, host => Handle, size => usize, HOST_TO_DEVICE => c_int)?;
            let mut arguments: [Handle; 1] = [from_mut(&mut buffer).cast()];
            call!(self, "hipModuleLaunchKernel", function => Handle, grid => c_uint, 1 => c_uint, 1 => c_uint,
                block => c_uint, 1 => c_uint, 1 => c_uint, 0 => c_uint, null_mut() => Handle,
                arguments.as_mut_ptr() => *mut Handle, null_mut() => *mut Handle)?;
            call!(self, "hipDeviceSynchronize")?;
            call!(self, "hipMemcpy", host => Handle, buffer => Handle, size => usize, DEVICE_TO_HOST => c_int)
        };
        let result = launch();
        result
            .and(call!(self, "hipFree", buffer => Handle))
            .and(call!(self, "hipModuleUnload", module => Handle))
    }
}
