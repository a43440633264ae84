//! Finds the code for the device in what a program loads: a code object or a bundle, which may be compressed.

use std::borrow::Cow;

use wavesmith_isa::{Feature, Setting, Target};
use wavesmith_object::{bundled_files, file_size, unpacked_bundle};

use crate::report::say;
use crate::status::{Outcome, Status};

/// HIP passes no size, so the file's own headers give it. `start` must point to a whole file.
pub unsafe fn file_at<'a>(start: *const u8) -> Outcome<&'a [u8]> {
    if start.is_null() {
        return Err(Status::InvalidValue);
    }
    let prefix = |len| unsafe { std::slice::from_raw_parts(start, len) };
    file_size(prefix).map(prefix).ok_or(Status::InvalidImage)
}

fn target_of(file: &[u8]) -> Option<Target> {
    const MACHINE: usize = 18;
    const FLAGS: usize = 48;
    const AMDGPU: [u8; 2] = 224u16.to_le_bytes();
    let header =
        file.first_chunk::<64>().filter(|it| it.starts_with(b"\x7fELF") && it[MACHINE..][..2] == AMDGPU)?;
    Target::from_elf_flags(u32::from_le_bytes(*header[FLAGS..].first_chunk()?)).ok()
}

/// The generic processor whose code also runs on `device`.
fn family(device: &Target) -> Option<&'static str> {
    Some(match device.processor().version() {
        [9, 0, _] if !device.has(Feature::Mai) => "gfx9-generic",
        [9, 4 | 5, _] => "gfx9-4-generic",
        [10, 1, _] => "gfx10-1-generic",
        [10, 3, _] => "gfx10-3-generic",
        [11, 7, _] => "gfx11-7-generic",
        [11, ..] => "gfx11-generic",
        [12, 0, _] => "gfx12-generic",
        _ => return None,
    })
}

/// How badly `code` suits `device`, if it runs there. A device that leaves a setting open takes either.
fn misfit(code: &Target, device: &Target) -> Option<(bool, bool)> {
    let clash = |a, b| matches!((a, b), (Setting::On, Setting::Off) | (Setting::Off, Setting::On));
    let is_generic = code.processor() != device.processor();
    let runs = (!is_generic || family(device) == Some(code.processor().name))
        && !clash(code.xnack(), device.xnack())
        && !clash(code.sramecc(), device.sramecc());
    runs.then_some((is_generic, code.xnack() == Setting::On))
}

pub fn code_for<'a>(device: &Target, file: &'a [u8]) -> Outcome<Cow<'a, [u8]>> {
    match unpacked_bundle(file) {
        Some(bundle) => Ok(chosen(device, &bundle)?.to_vec().into()),
        None => chosen(device, file).map(Cow::from),
    }
}

fn chosen<'a>(device: &Target, file: &'a [u8]) -> Outcome<&'a [u8]> {
    let files = bundled_files(file).unwrap_or_else(|| vec![file]);
    let offered = Vec::from_iter(files.into_iter().filter_map(|file| Some((target_of(file)?, file))));
    let suited = offered.iter().filter_map(|(target, file)| Some((misfit(target, device)?, *file)));
    match suited.min_by_key(|&(misfit, _)| misfit) {
        Some((_, file)) => Ok(file),
        None if offered.is_empty() => Err(Status::InvalidImage),
        None => {
            let ids = Vec::from_iter(offered.iter().map(|(target, _)| target.id())).join(", ");
            say("note", format!("the program has code for {ids}, and the device is {device}; see --mcpu"));
            Err(Status::NoBinaryForGpu)
        }
    }
}
