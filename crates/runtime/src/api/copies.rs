//! Copies and fills. Addresses say where memory is, so the direction that a call states is only checked for sense.

use std::ffi::{c_int, c_uint};

use super::call::{check_device, given};
use super::memory::{PitchedPointer, Triple};
use crate::handles::{Address, Handle};
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::work::{Extent, Fill, Pitched, Transfer, Work};

// `hipMemcpyKind`.
pub const ANY_DIRECTION: c_uint = 4;
const WITHOUT_COMPUTE_UNITS: c_uint = 1024;

/// `hipMemcpy3DParms`.
#[repr(C)]
pub struct Copy3d {
    from: Side,
    to: Side,
    extent: Triple,
    kind: c_uint,
}

#[repr(C)]
struct Side {
    array: Handle,
    position: Triple,
    pointer: PitchedPointer,
}

/// `hip_Memcpy2D`.
#[repr(C)]
pub struct DriverCopy2d {
    from: DriverSide,
    to: DriverSide,
    width: usize,
    height: usize,
}

#[repr(C)]
struct DriverSide {
    byte: usize,
    row: usize,
    memory_type: c_uint,
    on_host: Address,
    on_device: Address,
    array: Handle,
    pitch: usize,
}

impl From<PitchedPointer> for Pitched {
    fn from(PitchedPointer { address, pitch, height, .. }: PitchedPointer) -> Self {
        Self { address, pitch, height }
    }
}

pub fn rows(address: Address, pitch: usize) -> Pitched {
    Pitched { address, pitch, height: 0 }
}

fn check_side(side: Pitched, [width, height, depth]: Extent) -> Outcome {
    require(side.address != 0 && (depth == 1 || height <= side.height))?;
    if (height > 1 || depth > 1) && width > side.pitch { Err(Status::InvalidPitchValue) } else { Ok(()) }
}

pub fn pitched_copy(to: Pitched, from: Pitched, extent: Extent, kind: c_uint) -> Outcome<Work> {
    if kind > ANY_DIRECTION && kind != WITHOUT_COMPUTE_UNITS {
        return Err(Status::InvalidMemcpyDirection);
    }
    if extent.contains(&0) {
        return Ok(Work::Nothing);
    }
    check_side(to, extent).and(check_side(from, extent))?;
    Ok(Work::Copy(Transfer { to, from, extent }))
}

pub fn copy(to: Address, from: Address, size: usize, kind: c_uint) -> Outcome<Work> {
    pitched_copy(Pitched::linear(to), Pitched::linear(from), [size, 1, 1], kind)
}

pub fn copy_3d(runtime: &mut Runtime, parameters: Option<&Copy3d>) -> Outcome<Work> {
    let Copy3d { from, to, extent, kind } = given(parameters)?;
    // With an array on either side, the extent counts texels.
    let texel_bytes = |side: &Side| runtime.arrays.get(side.array).map(|it| it.layout.texel_bytes() as usize);
    let unit = texel_bytes(from).or(texel_bytes(to)).unwrap_or(1);
    let in_bytes = |Triple([x, y, z]): Triple| [x.saturating_mul(unit), y, z];
    let extent = in_bytes(*extent);
    let [to, from] = [to, from].map(|side| match side.array {
        0 => Ok(Pitched::from(side.pointer).starting_at(side.position.0)),
        array => runtime.arrays.get(array)?.part(in_bytes(side.position), extent),
    });
    pitched_copy(to?, from?, extent, *kind)
}

fn in_array(
    runtime: &Runtime,
    array: Handle,
    [byte, row]: [usize; 2],
    [width, height]: [usize; 2],
) -> Outcome<Pitched> {
    runtime.arrays.get(array)?.part([byte, row, 0], [width, height, 1])
}

/// The older calls count bytes, which are either part of a row or whole rows.
fn rows_in_array(runtime: &Runtime, array: Handle, size: usize) -> Outcome<[usize; 2]> {
    let width = runtime.arrays.get(array)?.row_bytes().min(size).max(1);
    require(size.is_multiple_of(width)).map(|()| [width, size / width])
}

fn driver_copy(runtime: &mut Runtime, parameters: Option<&DriverCopy2d>) -> Outcome<Work> {
    const HOST: c_uint = 1;
    const ARRAY: c_uint = 10;
    let DriverCopy2d { from, to, width, height } = given(parameters)?;
    let [to, from] = [to, from].map(|side| match side.memory_type {
        ARRAY => in_array(runtime, side.array, [side.byte, side.row], [*width, *height]),
        HOST => Ok(rows(side.on_host, side.pitch).starting_at([side.byte, side.row, 0])),
        _ => Ok(rows(side.on_device, side.pitch).starting_at([side.byte, side.row, 0])),
    });
    pitched_copy(to?, from?, [*width, *height, 1], ANY_DIRECTION)
}

pub fn pitched_fill(to: Pitched, extent: Extent, pattern: &[u8]) -> Outcome<Work> {
    if extent.contains(&0) {
        return Ok(Work::Nothing);
    }
    check_side(to, extent).map_err(|_| Status::InvalidValue)?;
    Ok(Work::Fill(Fill { to, extent, pattern: pattern.into() }))
}

fn fill(to: Address, count: usize, pattern: &[u8]) -> Outcome<Work> {
    pitched_fill(Pitched::linear(to), [count.saturating_mul(pattern.len()), 1, 1], pattern)
}

/// The address of `size` bytes at `offset` in a variable.
fn in_symbol(runtime: &mut Runtime, symbol: Address, offset: usize, size: usize) -> Outcome<Address> {
    let variable = runtime.modules.variable_for(&mut runtime.device, symbol)?;
    if offset.saturating_add(size) > variable.size {
        let whole = variable.size;
        runtime.reporter.fault(format_args!(
            "a copy of {size} bytes is at offset {offset} of a variable that has {whole} bytes [out-of-bounds]"
        ));
        return Err(Status::InvalidValue);
    }
    Ok(variable.address + offset as u64)
}

/// Defines each call twice: one that waits for the device, and one that takes a stream as its last argument.
macro_rules! transfers {
    ($($waiting:ident $queued:ident($runtime:pat_param $(, $parameter:ident: $type:ty)* $(,)?) $work:block)*) => {
        calls! {$(
            $waiting(runtime $(, $parameter: $type)*) {
                let make = |$runtime: &mut Runtime| $work;
                let work = make(runtime)?;
                runtime.submit(0, work)?;
                runtime.synchronise()
            }
            $queued(runtime $(, $parameter: $type)*, stream: Handle) {
                let make = |$runtime: &mut Runtime| $work;
                let work = make(runtime)?;
                runtime.submit(stream, work)
            }
        )*}
    };
}

transfers! {
    hipMemcpy hipMemcpyAsync(_, to: Address, from: Address, size: usize, kind: c_uint) { copy(to, from, size, kind) }
    hipMemcpyDtoD hipMemcpyDtoDAsync(_, to: Address, from: Address, size: usize) {
        copy(to, from, size, ANY_DIRECTION)
    }
    hipMemcpyPeer hipMemcpyPeerAsync(_, to: Address, to_device: c_int, from: Address, from_device: c_int, size: usize) {
        check_device(to_device).and(check_device(from_device))?;
        copy(to, from, size, ANY_DIRECTION)
    }
    hipMemcpy2D hipMemcpy2DAsync(
        _, to: Address, to_pitch: usize, from: Address, from_pitch: usize, width: usize, height: usize, kind: c_uint
    ) {
        pitched_copy(rows(to, to_pitch), rows(from, from_pitch), [width, height, 1], kind)
    }
    hipMemcpy2DToArray hipMemcpy2DToArrayAsync(
        runtime, array: Handle, byte: usize, row: usize, from: Address, pitch: usize, width: usize, height: usize,
        kind: c_uint,
    ) {
        let to = in_array(runtime, array, [byte, row], [width, height])?;
        pitched_copy(to, rows(from, pitch), [width, height, 1], kind)
    }
    hipMemcpy2DFromArray hipMemcpy2DFromArrayAsync(
        runtime, to: Address, pitch: usize, array: Handle, byte: usize, row: usize, width: usize, height: usize,
        kind: c_uint,
    ) {
        let from = in_array(runtime, array, [byte, row], [width, height])?;
        pitched_copy(rows(to, pitch), from, [width, height, 1], kind)
    }
    hipMemcpyParam2D hipMemcpyParam2DAsync(runtime, parameters: Option<&DriverCopy2d>) {
        driver_copy(runtime, parameters)
    }
    hipMemcpy3D hipMemcpy3DAsync(runtime, parameters: Option<&Copy3d>) { copy_3d(runtime, parameters) }
    hipMemcpyToSymbol hipMemcpyToSymbolAsync(
        runtime, symbol: Address, from: Address, size: usize, offset: usize, kind: c_uint
    ) {
        copy(in_symbol(runtime, symbol, offset, size)?, from, size, kind)
    }
    hipMemcpyFromSymbol hipMemcpyFromSymbolAsync(
        runtime, to: Address, symbol: Address, size: usize, offset: usize, kind: c_uint
    ) {
        copy(to, in_symbol(runtime, symbol, offset, size)?, size, kind)
    }

    hipMemset hipMemsetAsync(_, to: Address, value: c_int, size: usize) { fill(to, size, &[value as u8]) }
    hipMemsetD8 hipMemsetD8Async(_, to: Address, value: u8, count: usize) { fill(to, count, &[value]) }
    hipMemsetD16 hipMemsetD16Async(_, to: Address, value: u16, count: usize) { fill(to, count, &value.to_le_bytes()) }
    hipMemsetD32 hipMemsetD32Async(_, to: Address, value: u32, count: usize) { fill(to, count, &value.to_le_bytes()) }
    hipMemset2D hipMemset2DAsync(_, to: Address, pitch: usize, value: c_int, width: usize, height: usize) {
        pitched_fill(rows(to, pitch), [width, height, 1], &[value as u8])
    }
    hipMemset3D hipMemset3DAsync(_, to: PitchedPointer, value: c_int, extent: Triple) {
        pitched_fill(to.into(), extent.0, &[value as u8])
    }
}

calls! {
    hipMemcpyWithStream(runtime, to: Address, from: Address, size: usize, kind: c_uint, stream: Handle) {
        runtime.streams.check_runs(stream)?;
        runtime.submit(stream, copy(to, from, size, kind)?)?;
        runtime.synchronise()
    }
    hipMemcpyToArray(runtime, array: Handle, byte: usize, row: usize, from: Address, size: usize, kind: c_uint) {
        let [width, height] = rows_in_array(runtime, array, size)?;
        let to = in_array(runtime, array, [byte, row], [width, height])?;
        runtime.submit(0, pitched_copy(to, rows(from, width), [width, height, 1], kind)?)?;
        runtime.synchronise()
    }
    hipMemcpyFromArray(runtime, to: Address, array: Handle, byte: usize, row: usize, size: usize, kind: c_uint) {
        let [width, height] = rows_in_array(runtime, array, size)?;
        let from = in_array(runtime, array, [byte, row], [width, height])?;
        runtime.submit(0, pitched_copy(rows(to, width), from, [width, height, 1], kind)?)?;
        runtime.synchronise()
    }
    hipStreamWriteValue32(runtime, stream: Handle, to: Address, value: u32, _flags: c_uint) {
        runtime.submit(stream, fill(to, 1, &value.to_le_bytes())?)
    }
    hipStreamWriteValue64(runtime, stream: Handle, to: Address, value: u64, _flags: c_uint) {
        runtime.submit(stream, fill(to, 1, &value.to_le_bytes())?)
    }
}
