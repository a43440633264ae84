//! Packs Python's arguments, and runs a kernel while watching for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use wavesmith::{
    ArgumentError, Error, ErrorKind, ImageLayout, Launch, NumberType, Report, Sampler, Signature, Value,
};
use wavesmith_capi::survive;

use crate::failure::{Failure, failure, parts};

const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// An argument as Python describes it.
#[derive(FromPyObject)]
pub enum Given {
    Image {
        #[pyo3(item)]
        texels: PyBackedBytes,
        #[pyo3(item)]
        dtype: String,
        #[pyo3(item)]
        shape: Vec<usize>,
        #[pyo3(item)]
        format: String,
    },
    Sampler {
        #[pyo3(item)]
        sampler: String,
    },
    /// A NumPy array or scalar, or `bytes`, whose `dtype` is empty.
    Memory {
        #[pyo3(item)]
        contents: PyBackedBytes,
        #[pyo3(item)]
        dtype: String,
        #[pyo3(item)]
        is_array: bool,
        /// Where an array is on the device already, because it shares memory with another.
        #[pyo3(item, default)]
        address: Option<u64>,
    },
    Integer {
        #[pyo3(item)]
        integer: i128,
    },
    Float {
        #[pyo3(item)]
        float: f64,
    },
    Local {
        #[pyo3(item)]
        local: u32,
    },
}

/// An argument as the kernel gets it.
enum Packed<'a> {
    /// With a layout, it holds the texels of an image.
    Buffer {
        before: &'a [u8],
        after: Vec<u8>,
        image: Option<ImageLayout>,
    },
    Sampler(Sampler),
    Value(Vec<u8>),
    Local(u32),
    Null,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    pub kernel: Option<String>,
    grid: [u32; 3],
    block: [u32; 3],
    lds: u32,
    cooperative: bool,
    cluster: Option<[u32; 3]>,
    seed: u64,
    races: bool,
    strict: bool,
    allow: Vec<String>,
    max_steps: Option<u64>,
}

/// The counts, the contents of each argument that is a buffer and has changed, and the warnings.
pub type Outcome = ([u64; 4], Vec<Option<Vec<u8>>>, Vec<String>);

fn pack<'a>(
    given: &'a Option<Given>,
    signature: &Signature,
    index: usize,
) -> Result<Packed<'a>, ArgumentError> {
    let value = match given {
        None => return Ok(Packed::Null),
        Some(Given::Local { local }) => return Ok(Packed::Local(*local)),
        Some(Given::Image { texels, dtype, shape, format }) => {
            let unknown = || {
                ArgumentError::WrongType(format!("{}: an image cannot hold {dtype}", signature.name(index)))
            };
            let layout =
                signature.image(index, format, NumberType::from_numpy(dtype).ok_or_else(unknown)?, shape)?;
            return Ok(Packed::Buffer { before: texels, after: Vec::new(), image: Some(layout) });
        }
        Some(Given::Sampler { sampler }) => {
            let wrong = |error: Error| {
                ArgumentError::WrongType(format!(
                    "{}: {}",
                    signature.name(index),
                    error.diagnostics()[0].message()
                ))
            };
            return sampler.parse().map(Packed::Sampler).map_err(wrong);
        }
        Some(Given::Integer { integer }) => Value::Integer(*integer),
        Some(Given::Float { float }) => Value::Float(*float),
        Some(Given::Memory { contents, dtype, is_array, address }) => {
            let element = NumberType::from_numpy(dtype).or(NumberType::from_name(dtype));
            if *is_array && !signature.is_by_value(index) {
                signature.check_buffer(index, element)?;
                return Ok(match address {
                    Some(address) => Packed::Value(address.to_le_bytes().into()),
                    None => Packed::Buffer { before: contents, after: Vec::new(), image: None },
                });
            }
            let Some(element) = element else { return Ok(Packed::Value(contents.to_vec())) };
            Value::Typed(element, contents)
        }
    };
    signature.pack(index, value).map(Packed::Value)
}

fn refusal(error: ArgumentError) -> PyErr {
    match error {
        ArgumentError::OutOfRange(message) => PyOverflowError::new_err(message),
        _ => Failure::new_err(("argument", parts(Error::from(error).diagnostics()))),
    }
}

/// An allocation that fails would end the interpreter.
fn copy(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).map_err(|_| {
        let message =
            format!("a buffer needs {} bytes of memory, which the system will not give", bytes.len());
        Error::new(ErrorKind::Input, message)
    })?;
    copy.extend(bytes);
    Ok(copy)
}

fn launch(
    on_device: impl FnOnce(Launch) -> Result<Report, Error>,
    mut arguments: Vec<Packed>,
    settings: &Settings,
    printed: &mut Vec<u8>,
    cancel: &AtomicBool,
) -> Result<Outcome, Error> {
    let mut launch = Launch::new()
        .grid(settings.grid)
        .block(settings.block)
        .lds(settings.lds)
        .cooperative(settings.cooperative)
        .seed(settings.seed)
        .races(settings.races)
        .strict(settings.strict)
        .printed(printed)
        .cancel(cancel);
    launch = settings.kernel.iter().fold(launch, |launch, name| launch.kernel(name));
    launch = settings.allow.iter().fold(launch, |launch, name| launch.allow(name));
    launch = settings.max_steps.into_iter().fold(launch, Launch::max_steps);
    launch = settings.cluster.into_iter().fold(launch, Launch::cluster);
    for argument in &mut arguments {
        launch = match argument {
            Packed::Buffer { before, after, image } => {
                *after = copy(before)?;
                match image {
                    Some(layout) => launch.image(*layout, after),
                    None => launch.buffer(after),
                }
            }
            Packed::Sampler(sampler) => launch.sampler(*sampler),
            Packed::Value(bytes) => launch.value(bytes),
            Packed::Local(size) => launch.local(*size),
            Packed::Null => launch.null(),
        };
    }
    let report = on_device(launch)?;
    let changed = arguments.into_iter().map(|argument| match argument {
        Packed::Buffer { before, after, .. } if before != after => Some(after),
        _ => None,
    });
    Ok((
        [report.instructions(), report.cycles(), report.waves(), report.occupancy().into()],
        changed.collect(),
        report.warnings().iter().map(|warning| warning.message().into()).collect(),
    ))
}

/// Python runs signal handlers only on its main thread, and only when asked. So `work` gets a thread of its
/// own while this one asks. If a handler raises, `work` sees its flag set and the exception is passed on.
fn interruptible<T: Send>(py: Python, work: impl FnOnce(&AtomicBool) -> T + Send) -> PyResult<T> {
    let cancel = &AtomicBool::new(false);
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, move || _ = sender.send(work(cancel)))?;
            loop {
                match receiver.recv_timeout(SIGNAL_CHECK_INTERVAL) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Disconnected) => unreachable!("the work catches its panics"),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| cancel.store(true, Ordering::Relaxed))?,
                }
            }
        })
    })
}

/// What the kernel printed is appended to `printed`, even if it faults.
pub fn run(
    py: Python,
    signature: &Signature,
    arguments: &[Option<Given>],
    settings: &Settings,
    printed: &Bound<PyAny>,
    on_device: impl FnOnce(Launch) -> Result<Report, Error> + Send,
) -> PyResult<Outcome> {
    let packed = arguments.iter().enumerate().map(|(index, given)| pack(given, signature, index));
    let packed = packed.collect::<Result<Vec<_>, _>>().map_err(refusal)?;
    let mut text = Vec::new();
    let result =
        interruptible(py, |cancel| survive(|| launch(on_device, packed, settings, &mut text, cancel)));
    printed.call_method1("extend", (PyBytes::new(py, &text),))?;
    result?.map_err(failure)
}
