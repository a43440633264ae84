//! The options of a call, and its target. With no `--offload-arch`, hiprtc compiles for the thread's current device.

use wavesmith::{Error, HipOptions, Target};

use crate::request::usage;

pub fn parse(arguments: &[impl AsRef<str>]) -> Result<HipOptions, Error> {
    let mut options = HipOptions::new();
    let mut rest = arguments.iter().map(AsRef::as_ref).filter(|argument| !argument.is_empty());
    while let Some(argument) = rest.next() {
        if !options.take(argument, &mut rest)? {
            return Err(usage(format!("unknown option '{argument}'")));
        }
    }
    Ok(options)
}

pub fn name_target(options: &mut HipOptions, id: &str) -> Result<(), Error> {
    options.take("--offload-arch", &mut std::iter::once(id)).map(drop)
}

pub fn target(options: &mut HipOptions) -> Result<Target, Error> {
    if !options.names_processor()
        && let Some(id) = current_device()
    {
        name_target(options, &id)?;
    }
    let [only] = options.targets()?.try_into().map_err(|_| usage("hiprtc takes one --offload-arch"))?;
    Ok(only)
}

/// The target id of the current device, if the process has loaded a HIP runtime.
#[cfg(target_os = "linux")]
fn current_device() -> Option<String> {
    use std::ffi::{CStr, c_int};

    use libloading::os::unix::{Library, RTLD_LAZY};

    const RTLD_NOLOAD: c_int = 4;
    const RUNTIMES: [&str; 4] =
        ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];
    /// More than any release's `hipDeviceProp_t`, which starts with the device's name.
    const PROPERTIES_WORDS: usize = 1024;
    const NAME_BYTES: usize = 256;

    let mut device = 0;
    let mut properties = [0u64; PROPERTIES_WORDS];
    // SAFETY: the library is loaded already, so none of its code runs but these two calls, with their prototypes.
    unsafe {
        let runtime =
            RUNTIMES.iter().find_map(|name| Library::open(Some(name), RTLD_LAZY | RTLD_NOLOAD).ok())?;
        let get_device = runtime.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"hipGetDevice").ok()?;
        let names: [&[u8]; 2] = [b"hipGetDevicePropertiesR0600", b"hipGetDeviceProperties"];
        let get_properties = names
            .iter()
            .find_map(|name| runtime.get::<unsafe extern "C" fn(*mut u64, c_int) -> c_int>(name).ok())?;
        if get_device(&mut device) != 0 || get_properties(properties.as_mut_ptr(), device) != 0 {
            return None;
        }
    }
    // The place of `gcnArchName` differs between releases.
    let bytes = Vec::from_iter(properties.iter().flat_map(|word| word.to_ne_bytes()).skip(NAME_BYTES));
    let start = bytes.windows(3).position(|window| window == b"gfx")?;
    Some(CStr::from_bytes_until_nul(&bytes[start..]).ok()?.to_str().ok()?.into())
}

#[cfg(not(target_os = "linux"))]
fn current_device() -> Option<String> {
    None
}
