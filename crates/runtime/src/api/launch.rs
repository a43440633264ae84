//! Every way to launch a kernel.

use std::cell::RefCell;
use std::ffi::c_uint;

use wavesmith_emu::KernelFacts;

use super::call::{Out, given, items, offer};
use super::occupancy::resident_workgroups;
use crate::handles::{Address, Handle};
use crate::properties::MULTIPROCESSORS;
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::work::{Arguments, Kernel, Shape, Work};

/// `dim3`, which C passes by value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dimensions(pub [u32; 3]);

/// `hipLaunchAttribute`.
#[repr(C, align(8))]
pub struct Attribute {
    id: c_uint,
    padding: c_uint,
    value: [u32; 16],
}

/// `hipLaunchConfig_t` if `Size` is `usize`, and `HIP_LAUNCH_CONFIG` if it is `u32`.
#[repr(C)]
pub struct Configuration<Size> {
    grid: Dimensions,
    block: Dimensions,
    lds: Size,
    stream: Handle,
    attributes: *const Attribute,
    attribute_count: c_uint,
}

/// A list of pointers: to each argument, or the keys and values of `extra`.
pub type Pointers = *const *const u8;

/// What `<<<…>>>` has said, until the kernel's stub asks for it.
struct Pushed {
    shape: Shape,
    stream: Handle,
    /// From `hipSetupArgument`.
    packed: Vec<u8>,
}

thread_local! {
    static PUSHED: RefCell<Vec<Pushed>> = const { RefCell::new(Vec::new()) };
}

pub fn shape(grid: [u32; 3], block: [u32; 3], lds: usize) -> Shape {
    Shape { grid, block, lds, ..Shape::default() }
}

fn check_shape(facts: &KernelFacts, shape: &Shape) -> Outcome {
    let Shape { grid, block, lds, .. } = *shape;
    let count = |sizes: [u32; 3]| sizes.into_iter().map(u128::from).product::<u128>();
    let overflows = grid.into_iter().zip(block).any(|(count, size)| count.checked_mul(size).is_none());
    if count(grid) == 0
        || overflows
        || !(1..=facts.target.max_workgroup_size().into()).contains(&count(block))
    {
        return Err(Status::InvalidConfiguration);
    }
    if let Some(cluster) = shape.cluster.filter(|&cluster| cluster != [1; 3]) {
        const LARGEST_CLUSTER: u128 = 16;
        let is_whole = grid.into_iter().zip(cluster).all(|(count, size)| count.is_multiple_of(size));
        if !facts.target.has(wavesmith_isa::Feature::Clusters)
            || count(cluster) > LARGEST_CLUSTER
            || !is_whole
        {
            return Err(Status::InvalidConfiguration);
        }
    }
    require(lds.saturating_add(facts.lds_bytes as usize) <= facts.target.lds_size() as usize)?;
    let room = || MULTIPROCESSORS * resident_workgroups(facts, count(block) as u32, lds);
    if shape.is_cooperative && count(grid) > room().into() {
        return Err(Status::CooperativeLaunchTooLarge);
    }
    Ok(())
}

/// `extra` is keys and values up to an end mark. It points to the packed arguments and to their size.
unsafe fn packed(extra: Pointers) -> Outcome<Vec<u8>> {
    const BUFFER_POINTER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    let mut start = std::ptr::null();
    let mut size = None;
    for pair in [0, 2] {
        match unsafe { *extra.add(pair) }.addr() {
            BUFFER_POINTER => start = unsafe { *extra.add(pair + 1) },
            BUFFER_SIZE => size = unsafe { (*extra.add(pair + 1)).cast::<usize>().as_ref() },
            _ => return Err(Status::InvalidValue),
        }
    }
    Ok(unsafe { items(start, *given(size)?) }?.into())
}

/// Reads the arguments, which the program may change as soon as the call returns.
pub unsafe fn kernel(
    runtime: &Runtime,
    function: Handle,
    shape: Shape,
    each: Pointers,
    extra: Pointers,
) -> Outcome<Work> {
    let facts = &runtime.modules.functions.get(function)?.facts;
    check_shape(facts, &shape)?;
    let sizes = &facts.argument_sizes;
    let arguments = if extra.is_null() {
        let values = unsafe { items(each, sizes.len()) }?.iter().zip(sizes);
        let values = values.map(|(&value, &size)| Ok(unsafe { items(value, size) }?.into()));
        Arguments::Each(values.collect::<Outcome<_>>()?)
    } else {
        require(each.is_null())?;
        Arguments::Packed(unsafe { packed(extra) }?)
    };
    Ok(Work::Kernel(Kernel { function, shape, arguments }))
}

unsafe fn launch(
    runtime: &mut Runtime,
    function: Handle,
    shape: Shape,
    [each, extra]: [Pointers; 2],
    stream: Handle,
) -> Outcome {
    // The calls that take a module's function have no error of their own for a bad shape.
    let work = unsafe { kernel(runtime, function, shape, each, extra) };
    runtime.submit(
        stream,
        work.map_err(|it| if it == Status::InvalidConfiguration { Status::InvalidValue } else { it })?,
    )
}

unsafe fn launch_stub(
    runtime: &mut Runtime,
    stub: Address,
    shape: Shape,
    each: Pointers,
    stream: Handle,
) -> Outcome {
    let function = runtime.modules.function_for(&mut runtime.device, stub)?;
    let work = unsafe { kernel(runtime, function, shape, each, std::ptr::null()) }?;
    runtime.submit(stream, work)
}

/// Records the two events, where they are given, around `work`.
fn timed(
    runtime: &mut Runtime,
    stream: Handle,
    [start, end]: [Handle; 2],
    work: impl FnOnce(&mut Runtime) -> Outcome,
) -> Outcome {
    let record = |runtime: &mut Runtime, event| match event {
        0 => Ok(()),
        _ => runtime.streams.record(event, stream, runtime.clock),
    };
    record(runtime, start)?;
    work(runtime)?;
    record(runtime, end)
}

impl<Size> Configuration<Size> {
    unsafe fn shape(&self, lds: usize) -> Outcome<Shape> {
        const COOPERATIVE: c_uint = 2;
        const CLUSTER_SIZE: c_uint = 4;
        let mut shape = shape(self.grid.0, self.block.0, lds);
        // The other attributes are hints.
        for Attribute { id, value, .. } in unsafe { items(self.attributes, self.attribute_count as usize) }? {
            match *id {
                COOPERATIVE => shape.is_cooperative = value[0] != 0,
                CLUSTER_SIZE => shape.cluster = Some([value[0], value[1], value[2]]),
                _ => {}
            }
        }
        Ok(shape)
    }
}

fn pop() -> Outcome<Pushed> {
    PUSHED.with_borrow_mut(Vec::pop).ok_or(Status::MissingConfiguration)
}

calls! {
    __hipPushCallConfiguration(_, grid: Dimensions, block: Dimensions, lds: usize, stream: Handle) {
        PUSHED.with_borrow_mut(|all| all.push(Pushed { shape: shape(grid.0, block.0, lds), stream, packed: Vec::new() }));
        Ok(())
    }
    __hipPopCallConfiguration(_, grid: Out<[u32; 3]>, block: Out<[u32; 3]>, lds: Out<usize>, stream: Out<Handle>) {
        let pushed = pop()?;
        offer(grid, pushed.shape.grid);
        offer(block, pushed.shape.block);
        offer(lds, pushed.shape.lds);
        offer(stream, pushed.stream);
        Ok(())
    }
    hipSetupArgument(_, value: *const u8, size: usize, offset: usize) {
        const MAX_ARGUMENT_BYTES: usize = 1 << 20;
        require(offset.saturating_add(size) <= MAX_ARGUMENT_BYTES)?;
        PUSHED.with_borrow_mut(|all| {
            let packed = &mut all.last_mut().ok_or(Status::MissingConfiguration)?.packed;
            packed.resize(packed.len().max(offset + size), 0);
            packed[offset..][..size].copy_from_slice(unsafe { items(value, size) }?);
            Ok(())
        })
    }
    hipLaunchByPtr(runtime, stub: Address) {
        let Pushed { shape, stream, packed } = pop()?;
        let function = runtime.modules.function_for(&mut runtime.device, stub)?;
        check_shape(&runtime.modules.functions.get(function)?.facts, &shape)?;
        runtime.submit(stream, Work::Kernel(Kernel { function, shape, arguments: Arguments::Packed(packed) }))
    }

    hipLaunchKernel(
        runtime, stub: Address, grid: Dimensions, block: Dimensions, each: Pointers, lds: usize, stream: Handle
    ) {
        unsafe { launch_stub(runtime, stub, shape(grid.0, block.0, lds), each, stream) }
    }
    hipLaunchCooperativeKernel(
        runtime, stub: Address, grid: Dimensions, block: Dimensions, each: Pointers, lds: c_uint, stream: Handle
    ) {
        let shape = Shape { is_cooperative: true, ..shape(grid.0, block.0, lds as usize) };
        unsafe { launch_stub(runtime, stub, shape, each, stream) }
    }
    hipExtLaunchKernel(
        runtime, stub: Address, grid: Dimensions, block: Dimensions, each: Pointers, lds: usize, stream: Handle,
        start: Handle, end: Handle,
    ) {
        let shape = shape(grid.0, block.0, lds);
        timed(runtime, stream, [start, end], |runtime| unsafe { launch_stub(runtime, stub, shape, each, stream) })
    }
    hipLaunchKernelExC(runtime, configuration: Option<&Configuration<usize>>, stub: Address, each: Pointers) {
        let configuration = given(configuration)?;
        let shape = unsafe { configuration.shape(configuration.lds) }?;
        unsafe { launch_stub(runtime, stub, shape, each, configuration.stream) }
    }

    hipModuleLaunchKernel(
        runtime, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32, lds: c_uint,
        stream: Handle, each: Pointers, extra: Pointers,
    ) {
        let shape = shape([grid_x, grid_y, grid_z], [x, y, z], lds as usize);
        unsafe { launch(runtime, function, shape, [each, extra], stream) }
    }
    hipModuleLaunchCooperativeKernel(
        runtime, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32, lds: c_uint,
        stream: Handle, each: Pointers,
    ) {
        let shape = Shape { is_cooperative: true, ..shape([grid_x, grid_y, grid_z], [x, y, z], lds as usize) };
        unsafe { launch(runtime, function, shape, [each, std::ptr::null()], stream) }
    }
    // Its grid counts work-items, and need not be a whole number of workgroups.
    hipExtModuleLaunchKernel(
        runtime, function: Handle, items_x: u32, items_y: u32, items_z: u32, x: u32, y: u32, z: u32, lds: usize,
        stream: Handle, each: Pointers, extra: Pointers, start: Handle, end: Handle,
    ) {
        let axes = [(items_x, x.min(items_x)), (items_y, y.min(items_y)), (items_z, z.min(items_z))];
        require(axes.iter().all(|&(_, size)| size > 0))?;
        let shape = Shape {
            remainder: axes.map(|(items, size)| items % size),
            ..shape(axes.map(|(items, size)| items.div_ceil(size)), axes.map(|(_, size)| size), lds)
        };
        timed(runtime, stream, [start, end], |it| unsafe { launch(it, function, shape, [each, extra], stream) })
    }
    hipDrvLaunchKernelEx(
        runtime, configuration: Option<&Configuration<u32>>, function: Handle, each: Pointers, extra: Pointers
    ) {
        let configuration = given(configuration)?;
        let shape = unsafe { configuration.shape(configuration.lds as usize) }?;
        unsafe { launch(runtime, function, shape, [each, extra], configuration.stream) }
    }
}
