//! The calls of ROCm's comgr that tinygrad makes, with the enum values of its version 2.
//!
//! A handle is a number in a table, so a stale one is an error. A set holds copies of what is added to it.

mod action;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::action::{Data, Info, LOG};
use crate::foreign::{bytes, optional_text, texts};
use crate::survive;

/// A struct of one 64-bit number, which C passes as that number.
type Handle = u64;
type Status = u32;

const SUCCESS: Status = 0;
const ERROR: Status = 1;
const INVALID_ARGUMENT: Status = 2;
const VERSION: (usize, usize) = (2, 8);

struct Objects {
    last: Handle,
    data: BTreeMap<Handle, Data>,
    sets: BTreeMap<Handle, Vec<Data>>,
    infos: BTreeMap<Handle, Info>,
}

fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: Mutex<Objects> =
        Mutex::new(Objects { last: 0, data: BTreeMap::new(), sets: BTreeMap::new(), infos: BTreeMap::new() });
    OBJECTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `work` gives none if an argument is wrong.
fn status(work: impl FnOnce(&mut Objects) -> Option<()>) -> Status {
    survive(|| Ok(work(&mut objects()))).map_or(ERROR, |done| done.map_or(INVALID_ARGUMENT, |()| SUCCESS))
}

impl Objects {
    fn add<T>(
        &mut self,
        table: fn(&mut Self) -> &mut BTreeMap<Handle, T>,
        item: T,
        place: Option<&mut Handle>,
    ) -> Option<()> {
        let place = place?;
        self.last += 1;
        *place = self.last;
        table(self).insert(*place, item);
        Some(())
    }
}

/// Defines functions whose bodies see the tables, and give none if an argument is wrong.
macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*) |$all:pat_param| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> Status {
            status(|$all| $body)
        }
    )*};
}

calls! {
    amd_comgr_status_string(code: Status, text: Option<&mut *const c_char>) |_| {
        const NAMES: [&CStr; 4] = [c"SUCCESS", c"ERROR", c"INVALID_ARGUMENT", c"OUT_OF_RESOURCES"];
        *text? = NAMES.get(code as usize)?.as_ptr();
        Some(())
    };

    amd_comgr_create_data(kind: u32, data: Option<&mut Handle>) |all|
        all.add(|all| &mut all.data, Data { kind, ..Data::default() }, data);
    amd_comgr_release_data(data: Handle) |all| all.data.remove(&data).map(drop);
    amd_comgr_set_data(data: Handle, size: usize, contents: *const c_void) |all| {
        all.data.get_mut(&data)?.bytes = unsafe { bytes(contents, size) }.ok()?.into();
        Some(())
    };
    amd_comgr_set_data_name(data: Handle, name: *const c_char) |all| {
        all.data.get_mut(&data)?.name = unsafe { optional_text(name, "") }.ok()?.unwrap_or_default().into();
        Some(())
    };
    // With no place for the bytes, it gives their number.
    amd_comgr_get_data(data: Handle, size: Option<&mut usize>, contents: *mut u8) |all| {
let own = &all.data.get(&data)?.bytes;
let size = size?;
        if contents.is_null() {
            *size = own.len();
        } else {
            unsafe { contents.copy_from_nonoverlapping(own.as_ptr(), own.len().min(*size)) };
        }
        Some(())
    };

    amd_comgr_create_data_set(set: Option<&mut Handle>) |all| all.add(|all| &mut all.sets, Vec::new(), set);
    amd_comgr_destroy_data_set(set: Handle) |all| all.sets.remove(&set).map(drop);
    amd_comgr_data_set_add(set: Handle, data: Handle) |all| {
        all.sets.get_mut(&set)?.push(all.data.get(&data)?.clone());
        Some(())
    };
    amd_comgr_action_data_get_data(set: Handle, kind: u32, index: usize, data: Option<&mut Handle>) |all| {
        let found = all.sets.get(&set)?.iter().filter(|data| data.kind == kind).nth(index)?.clone();
        all.add(|all| &mut all.data, found, data)
    };

    amd_comgr_create_action_info(info: Option<&mut Handle>) |all| all.add(|all| &mut all.infos, Info::default(), info);
    amd_comgr_destroy_action_info(info: Handle) |all| all.infos.remove(&info).map(drop);
    amd_comgr_action_info_set_language(info: Handle, language: u32) |all|
        all.infos.get_mut(&info).map(|info| info.language = language);
    amd_comgr_action_info_set_logging(info: Handle, logs: bool) |all| all.infos.get_mut(&info).map(|info| info.logs = logs);
    amd_comgr_action_info_set_isa_name(info: Handle, name: *const c_char) |all| {
        all.infos.get_mut(&info)?.isa_name = unsafe { optional_text(name, "") }.ok()?.unwrap_or_default().into();
        Some(())
    };
    amd_comgr_action_info_set_option_list(info: Handle, list: *const *const c_char, count: usize) |all| {
        all.infos.get_mut(&info)?.options = unsafe { texts(list, count) }.ok()?.into_iter().map(String::from).collect();
        Some(())
    };
}

#[unsafe(no_mangle)]
pub extern "C" fn amd_comgr_get_version(major: Option<&mut usize>, minor: Option<&mut usize>) {
    if let (Some(major), Some(minor)) = (major, minor) {
        (*major, *minor) = VERSION;
    }
}

/// The tables are free for other threads while it compiles.
#[unsafe(no_mangle)]
pub extern "C" fn amd_comgr_do_action(action: u32, info: Handle, input: Handle, output: Handle) -> Status {
    let given = {
        let all = objects();
        all.infos.get(&info).cloned().zip(all.sets.get(&input).cloned())
    };
    let (Some((info, inputs)), mut log) = (given, String::new()) else { return INVALID_ARGUMENT };
    let (code, mut results) = match survive(|| info.perform(action, &inputs, &mut log)) {
        Ok(results) => (SUCCESS, results),
        Err(error) => {
            log += &error.to_string();
            (ERROR, Vec::new())
        }
    };
    results.extend(info.logs.then_some(Data { kind: LOG, name: "comgr.log".into(), bytes: log.into() }));
    objects().sets.get_mut(&output).map_or(INVALID_ARGUMENT, |set| {
        set.extend(results);
        code
    })
}
