//! A warm hiprtc: ROCm's beside `libwavesmith`, each in a process of its own so that their memory can be compared.
#![allow(unsafe_code, reason = "both are C libraries")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::{Arguments, fastest, milliseconds, succeed};
use crate::Result;

const SOURCE: &str = include_str!("../../kernels/elementwise.hip");
const KERNEL: &CStr = c"elementwise<Softplus<float>, 2, float, float, float>";
const RUNS: u32 = 15;

/// Time one hiprtc, for `bench hiprtc`
#[derive(clap::Args)]
pub struct Client {
    library: PathBuf,
    processor: String,
}

/// Calls `hiprtc<name>`, and fails unless it succeeds.
macro_rules! call {
    ($library:expr, $name:literal $(, $value:expr => $ty:ty)*) => {{
        // SAFETY: the signature is the header's, and the program is live.
        let status = unsafe {
            $library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(concat!("hiprtc", $name).as_bytes())?($($value),*)
        };
        if status != 0 {
            return Err(format!("hiprtc{} gives {status}", $name).into());
        }
    }};
}

fn compile(library: &Library, source: &CStr, options: &[*const c_char]) -> Result<Vec<u8>> {
    type Program = *mut c_void;
    type Texts = *const *const c_char;
    let mut program: Program = null_mut();
    let mut name: *const c_char = null();
    let mut size = 0;
    call!(library, "CreateProgram", &mut program => *mut Program, source.as_ptr() => *const c_char,
        c"elementwise.hip".as_ptr() => *const c_char, 0 => c_int, null() => Texts, null() => Texts);
    call!(library, "AddNameExpression", program => Program, KERNEL.as_ptr() => *const c_char);
    call!(library, "CompileProgram", program => Program, options.len() as c_int => c_int, options.as_ptr() => Texts);
    call!(library, "GetLoweredName", program => Program, KERNEL.as_ptr() => *const c_char, &mut name => *mut *const c_char);
    call!(library, "GetCodeSize", program => Program, &mut size => *mut usize);
    let mut code = vec![0; size];
    call!(library, "GetCode", program => Program, code.as_mut_ptr() => *mut u8);
    call!(library, "DestroyProgram", &mut program => *mut Program);
    Ok(code)
}

impl Client {
    /// Prints the best time in milliseconds, and the process's peak resident memory in KiB.
    pub fn run(&self) -> Result<()> {
        // SAFETY: the user names this library as a hiprtc.
        let library = unsafe { Library::new(&self.library) }?;
        let source = CString::new(SOURCE)?;
        let target = CString::new(format!("--offload-arch={}", self.processor))?;
        let options = [target.as_ptr(), c"-std=c++17".as_ptr(), c"-O3".as_ptr()];
        let time = fastest(RUNS, || compile(&library, &source, &options))?;
        let status = std::fs::read_to_string("/proc/self/status")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        println!("{} {}", milliseconds(time), peak.ok_or("the kernel reports no peak memory")?.trim());
        Ok(())
    }
}

/// Milliseconds and MiB.
fn measure(library: &Path, processor: &str) -> Result<(f64, f64)> {
    let mut client = Command::new(std::env::current_exe()?);
    // Newer releases would answer from a cache on disk.
    client
        .arg("hiprtc-client")
        .arg(library)
        .arg(processor)
        .env("AMD_COMGR_CACHE", "0")
        .stderr(Stdio::inherit());
    let printed = String::from_utf8(client.output()?.stdout)?;
    let (time, peak) =
        printed.trim().split_once(' ').ok_or_else(|| format!("{} did not compile", library.display()))?;
    Ok((time.parse()?, peak.parse::<f64>()? / 1024.0))
}

/// Installs ROCm's library from conda-forge, the first time.
fn installed(folder: &Path) -> Result<PathBuf> {
    let library = folder.join("lib/libhiprtc.so");
    if !library.exists() {
        succeed(
            Command::new("micromamba")
                .args(["create", "-qy", "-c", "conda-forge", "hip-runtime-amd", "-p"])
                .arg(folder),
        )?;
    }
    Ok(library)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    succeed(Command::new(env!("CARGO")).args([
        "build",
        "--quiet",
        "--release",
        "--package",
        "libwavesmith",
    ]))?;
    let ours = std::env::current_exe()?.with_file_name("libwavesmith.so");
    let theirs =
        arguments.hiprtc.clone().map_or_else(|| installed(&ours.with_file_name("rocm-hiprtc")), Ok)?;
    let (their_time, their_peak) = measure(&theirs, &arguments.mcpu)?;
    let (our_time, our_peak) = measure(&ours, &arguments.mcpu)?;
    println!("{:<26} {:>9} {:>10} {:>7}", "elementwise kernel", "ROCm", "wavesmith", "ratio");
    println!("{:<26} {their_time:>9.1} {our_time:>10.2} {:>6.0}x", "warm compile, ms", their_time / our_time);
    println!("{:<26} {their_peak:>9.0} {our_peak:>10.1} {:>6.0}x", "peak memory, MiB", their_peak / our_peak);
    Ok(())
}
