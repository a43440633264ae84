//! The whole API of ROCm's hiprtc. A handle is the address of a box.

mod device;
mod link;
mod program;
mod status;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use self::link::Linker;
use self::program::Program;
use self::status::Status;
use crate::foreign::{bytes, optional_text, text, texts};

/// What ROCm's gives, in every release.
const VERSION: (c_int, c_int) = (9, 0);

/// The two options of the linker that are not CUDA's alone: a list of clang's options, and its length.
const JIT_OPTIONS: c_int = 10000;
const JIT_OPTION_COUNT: c_int = 10001;

/// Defines functions whose bodies give a `Result<(), Status>`.
macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> c_int {
            let work = || -> Result<(), Status> { $body };
            catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Status::InternalError)).map_or_else(|status| status as c_int, |()| 0)
        }
    )*};
}

fn given<T>(argument: Option<T>) -> Result<T, Status> {
    argument.ok_or(Status::InvalidInput)
}

fn valid<T>(program: Option<T>) -> Result<T, Status> {
    program.ok_or(Status::InvalidProgram)
}

/// `string` must be null or end with a zero.
unsafe fn contents(string: *const c_char) -> Result<Vec<u8>, Status> {
    given((!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes().into()))
}

/// `place` must be null or have room.
unsafe fn copy_out(own: &[u8], place: *mut u8) -> Result<(), Status> {
    given((!place.is_null()).then(|| unsafe { place.copy_from_nonoverlapping(own.as_ptr(), own.len()) }))
}

/// The options for clang among those of the linker. Each list must be null or have `count` items.
unsafe fn linker_options(
    count: c_uint,
    kinds: *const c_int,
    values: *const *const c_void,
) -> Result<Vec<String>, Status> {
    if count > 0 && (kinds.is_null() || values.is_null()) {
        return Err(Status::InvalidInput);
    }
    let value = |wanted| {
        (0..count as usize)
            .find(|&at| unsafe { *kinds.add(at) } == wanted)
            .map(|at| unsafe { *values.add(at) })
    };
    let (Some(list), Some(len)) = (value(JIT_OPTIONS), value(JIT_OPTION_COUNT)) else {
        return Ok(Vec::new());
    };
    Ok(unsafe { texts(list.cast(), len.addr()) }?.into_iter().map(String::from).collect())
}

calls! {
    hiprtcVersion(major: Option<&mut c_int>, minor: Option<&mut c_int>) {
        (*given(major)?, *given(minor)?) = VERSION;
        Ok(())
    }

    hiprtcCreateProgram(
        handle: *mut *mut Program, source: *const c_char, name: *const c_char, header_count: c_int,
        headers: *const *const c_char, header_names: *const *const c_char
    ) {
        let count = given(usize::try_from(header_count).ok())?;
        valid((!handle.is_null()).then_some(()))?;
        if count > 0 && (headers.is_null() || header_names.is_null()) {
            return Err(Status::InvalidInput);
        }
        let mut program = unsafe { Program::new(optional_text(name, "")?, contents(source)?) };
        for index in 0..count {
            unsafe { program.add_header(text(*header_names.add(index), "")?, contents(*headers.add(index))?) };
        }
        unsafe { handle.write(Box::into_raw(Box::new(program))) };
        Ok(())
    }

    hiprtcDestroyProgram(handle: Option<&mut Option<Box<Program>>>) {
        valid(given(handle)?.take()).map(drop)
    }

    hiprtcAddNameExpression(program: Option<&mut Program>, expression: *const c_char) {
        valid(program)?.add_name_expression(unsafe { text(expression, "") }?)
    }

    hiprtcCompileProgram(program: Option<&mut Program>, count: c_int, options: *const *const c_char) {
        let count = given(usize::try_from(count).ok())?;
        let options = unsafe { texts(options, count) }?;
        valid(program)?.compile(given((options.len() == count).then_some(&options))?)
    }

    hiprtcGetLoweredName(program: Option<&Program>, expression: *const c_char, name: Option<&mut *const c_char>) {
        *given(name)? = valid(program)?.lowered_name(unsafe { text(expression, "") }?)?.as_ptr();
        Ok(())
    }

    hiprtcGetProgramLogSize(program: Option<&Program>, size: Option<&mut usize>) {
        *given(size)? = valid(program)?.log().len();
        Ok(())
    }

    hiprtcGetProgramLog(program: Option<&Program>, place: *mut u8) {
        unsafe { copy_out(valid(program)?.log(), place) }
    }

    hiprtcGetCodeSize(program: Option<&Program>, size: Option<&mut usize>) {
        *given(size)? = valid(program)?.code()?.len();
        Ok(())
    }

    hiprtcGetCode(program: Option<&Program>, place: *mut u8) {
        unsafe { copy_out(valid(program)?.code()?, place) }
    }

    hiprtcGetBitcodeSize(program: Option<&Program>, size: Option<&mut usize>) {
        *given(size)? = valid(program)?.relocatable_code()?.len();
        Ok(())
    }

    hiprtcGetBitcode(program: Option<&Program>, place: *mut u8) {
        unsafe { copy_out(valid(program)?.relocatable_code()?, place) }
    }

    hiprtcLinkCreate(count: c_uint, kinds: *const c_int, values: *const *const c_void, handle: *mut *mut Linker) {
        given((!handle.is_null()).then_some(()))?;
        let linker = Linker::new(&unsafe { linker_options(count, kinds, values) }?)?;
        unsafe { handle.write(Box::into_raw(Box::new(linker))) };
        Ok(())
    }

    hiprtcLinkAddFile(
        linker: Option<&mut Linker>, kind: c_int, path: *const c_char, _count: c_uint, _kinds: *const c_int,
        _values: *const *const c_void
    ) {
        let path = unsafe { text(path, "") }?;
        given(linker)?.add(kind, path, std::fs::read(path).map_err(|_| Status::ProgramCreationFailure)?)
    }

    hiprtcLinkAddData(
        linker: Option<&mut Linker>, kind: c_int, image: *const c_void, size: usize, name: *const c_char,
        _count: c_uint, _kinds: *const c_int, _values: *const *const c_void
    ) {
        let name = unsafe { optional_text(name, "") }?.unwrap_or("input");
        given(linker)?.add(kind, name, unsafe { bytes(image, size) }?.into())
    }

    hiprtcLinkComplete(linker: Option<&mut Linker>, code: Option<&mut *const u8>, size: Option<&mut usize>) {
        let places = (given(code)?, given(size)?);
        let own = given(linker)?.complete()?;
        (*places.0, *places.1) = (own.as_ptr(), own.len());
        Ok(())
    }

    hiprtcLinkDestroy(linker: Option<Box<Linker>>) {
        given(linker).map(drop)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn hiprtcGetErrorString(status: c_int) -> *const c_char {
    status::name(status).as_ptr()
}
