//! What every call does around its own work, and how calls read their arguments.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, PoisonError};

use wavesmith::session::Session;

use crate::report::say;
use crate::state::Runtime;
use crate::status::{Outcome, Status, code, require};
use crate::streams::GLOBAL;
use crate::work::Work;

/// Defines calls that return a `hipError_t`. The first parameter names the runtime, and the body gives an `Outcome`.
macro_rules! calls {
    ($($name:ident($runtime:pat_param $(, $parameter:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(export_name = concat!("wavesmith_", stringify!($name)))]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> std::ffi::c_int {
            $crate::api::call::call(|$runtime| $body)
        }
    )*};
}

/// Where a call puts a result.
pub type Out<'a, T> = Option<&'a mut T>;

thread_local! {
    pub static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
    /// The thread's `hipStreamCaptureMode`.
    pub static CAPTURE_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

static RUNTIME: LazyLock<Option<Mutex<Runtime>>> = LazyLock::new(|| {
    let runtime = Session::from_environment().and_then(Runtime::new);
    runtime.inspect_err(|problem| say("error", problem)).ok().map(Mutex::new)
});

/// Runs `work` under the lock. A panic is a fault of our own, which must not reach C.
pub fn with_runtime<T>(work: impl FnOnce(&mut Runtime) -> Outcome<T>) -> Outcome<T> {
    let mut runtime =
        RUNTIME.as_ref().ok_or(Status::NoDevice)?.lock().unwrap_or_else(PoisonError::into_inner);
    catch_unwind(AssertUnwindSafe(|| work(&mut runtime))).unwrap_or_else(|_| {
        runtime.reporter.fault("internal error in the HIP runtime; please report it with this program");
        Err(Status::Unknown)
    })
}

pub fn call(body: impl FnOnce(&mut Runtime) -> Outcome) -> c_int {
    let mut deferred = Vec::new();
    let outcome = with_runtime(|runtime| {
        let outcome = body(runtime);
        deferred = std::mem::take(&mut runtime.deferred);
        outcome
    });
    finish(outcome, deferred)
}

/// A callback may wait for another thread that is calling us, as Python's do for the interpreter's lock.
fn finish(outcome: Outcome, deferred: Vec<Work>) -> c_int {
    let perform = |work| match work {
        Work::Callback(callback) => {
            callback.call();
            Ok(())
        }
        _ => with_runtime(|runtime| runtime.perform(work)),
    };
    let status = code(outcome.and_then(|()| deferred.into_iter().try_for_each(perform)));
    if status != 0 {
        LAST_ERROR.set(status);
    }
    status
}

pub fn given<T>(argument: Option<T>) -> Outcome<T> {
    argument.ok_or(Status::InvalidValue)
}

pub fn put<T>(place: Out<T>, value: T) -> Outcome {
    *given(place)? = value;
    Ok(())
}

/// For a result that the caller need not ask for.
pub fn offer<T>(place: Out<T>, value: T) {
    _ = put(place, value);
}

pub fn check_device(number: c_int) -> Outcome {
    if number == 0 { Ok(()) } else { Err(Status::InvalidDevice) }
}

/// `pointer` must be null, or a string that outlives `'a`.
pub unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a str> {
    require(!pointer.is_null())?;
    given(unsafe { CStr::from_ptr(pointer) }.to_str().ok())
}

/// `start` must be null, or have `count` items that outlive `'a`.
pub unsafe fn items<'a, T>(start: *const T, count: usize) -> Outcome<&'a [T]> {
    require(count == 0 || !start.is_null())?;
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } })
}

/// `place` must be null or have room.
pub unsafe fn put_bytes(place: *mut u8, bytes: &[u8]) -> Outcome {
    require(!place.is_null())?;
    unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

/// Writes as much of `text` as fits, and a zero.
pub unsafe fn put_text(place: *mut u8, room: c_int, text: &str) -> Outcome {
    require(room > 0)?;
    let fitting = &text.as_bytes()[..text.len().min(room as usize - 1)];
    unsafe { put_bytes(place, &[fitting, &[0]].concat()) }
}
