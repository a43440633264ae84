//! A device's memory and modules, from one launch to the next.

use wavesmith::{Compiler, Device, Error, ErrorKind, Launch, Module, Options, Source, Target};

fn loaded(source: &str) -> (Device, Module) {
    let target = Target::new("gfx1100").unwrap();
    let code = Compiler::new().compile(&Source::new("k.hip", source), &target, &Options::new()).unwrap();
    let mut device = Device::new();
    let module = device.load(code.bytes()).unwrap();
    (device, module)
}

fn word(device: &Device, address: u64) -> u32 {
    let mut bytes = [0; 4];
    device.read(address, &mut bytes).unwrap();
    u32::from_le_bytes(bytes)
}

#[track_caller]
fn assert_fault<T>(outcome: Result<T, Error>, words: &str) {
    let error = outcome.err().expect("a fault");
    assert!(error.kind() == ErrorKind::Fault && error.to_string().contains(words), "{error}");
}

#[test]
fn variables_and_pointers_in_memory_last_between_launches() {
    let (mut device, module) = loaded(
        "namespace n { __device__ int calls = 5; }
         __constant__ int step;
         struct Node { Node *next; int value; };
         __global__ void walk(Node *node) { n::calls++; for (; node; node = node->next) node->value += step; }",
    );
    let mut head = 0u64;
    let nodes = [1u64, 2, 3].map(|value| {
        let node = device.allocate(16).unwrap();
        device.write(node, &[head.to_le_bytes(), value.to_le_bytes()].concat()).unwrap();
        head = node;
        node
    });
    device.write(module.variable("step").unwrap().address, &10u32.to_le_bytes()).unwrap();
    for _ in 0..2 {
        device.launch(&module, Launch::new().pointer(head)).unwrap();
    }
    assert_eq!(nodes.map(|node| word(&device, node + 8)), [21, 22, 23]);
    let calls = module.variable("n::calls").unwrap();
    assert_eq!((word(&device, calls.address), calls.size), (7, 4));
    assert_eq!(Device::new().launch(&module, Launch::new()).unwrap_err().kind(), ErrorKind::Usage);
    device.unload(module).unwrap();
    assert_fault(device.read(calls.address, &mut [0]), "the code object, which has been freed");
}

#[test]
fn misused_memory_is_a_fault_that_names_the_allocation() {
    let (mut device, module) = loaded("__global__ void set(int *x) { *x = 1; }");
    let x = device.allocate_named(100, "x").unwrap();
    device.fill(x, 100, &[7]).unwrap();
    assert_fault(device.launch(&module, Launch::new().pointer(x + 100)), "offset 100 of x, which has 100");
    assert_fault(device.write(x + 96, &[0; 5]), "offset 96 of x, which has 100 bytes");
    assert_fault(device.fill(x, usize::MAX, &[0]), "offset 0 of x");
    assert_eq!(word(&device, x + 96), 0x0707_0707);
    assert_fault(device.free(x + 4), "offset 4 of x");
    assert_eq!(Vec::from_iter(device.allocations().map(|it| it.name)), ["x"]);
    device.free(x).unwrap();
    assert_fault(device.free(x), "x, which has been freed already [bad-free]");
    assert_fault(device.launch(&module, Launch::new().pointer(x)), "[use-after-free]");
}

#[test]
fn copies_may_overlap_and_start_anywhere() {
    let mut device = Device::new();
    let mut expected = Vec::from_iter((0..200_000u32).map(|index| (index % 251) as u8));
    let base = device.allocate(expected.len()).unwrap();
    device.write(base, &expected).unwrap();
    for (to, from, size) in [(3, 0, 150_001), (1, 6, 150_002), (9, 2, 1)] {
        device.copy(base + to as u64, base + from as u64, size).unwrap();
        expected.copy_within(from..from + size, to);
    }
    let mut got = vec![0; expected.len() - 1];
    device.read(base + 1, &mut got).unwrap();
    assert!(got == expected[1..]);
}

#[test]
fn a_million_allocations_are_told_apart() {
    let (mut device, module) = loaded("__global__ void set(int *x) { *x = 1; }");
    let all = Vec::from_iter((0..1_000_000).map(|_| device.allocate(4).unwrap()));
    device.launch(&module, Launch::new().pointer(all[777_777])).unwrap();
    assert_eq!(word(&device, all[777_777]), 1);
    assert_fault(device.launch(&module, Launch::new().pointer(all[777_777] + 256)), "of allocation 777778,");
    all.into_iter().for_each(|address| device.free(address).unwrap());
    assert_eq!(device.allocations().count(), 0);
}

#[test]
#[allow(unsafe_code)]
fn attached_memory_is_used_in_place_within_its_bounds() {
    let (mut device, module) = loaded("__global__ void bump(char *x) { x[threadIdx.x] += 1; }");
    let mut bytes = vec![1u8; 9];
    // SAFETY: the vector is not used until it is detached.
    let address = unsafe { device.attach(bytes.as_mut_ptr().add(1), 6, true, "bytes") }.unwrap();
    device.launch(&module, Launch::new().block([6, 1, 1]).pointer(address)).unwrap();
    assert_fault(device.launch(&module, Launch::new().pointer(address + 6)), "offset 6 of bytes");
    device.detach(address).unwrap();
    assert_eq!(bytes, [1, 2, 2, 2, 2, 2, 2, 1, 1]);
}

#[test]
fn all_workgroups_of_a_cooperative_launch_meet() {
    let (mut device, module) = loaded(
        "#include <hip/hip_cooperative_groups.h>
         __global__ void meet(int *x) {
           x[blockIdx.x] = blockIdx.x;
           cooperative_groups::this_grid().sync();
           x[gridDim.x + blockIdx.x] = x[gridDim.x - 1 - blockIdx.x];
         }",
    );
    let x = device.allocate(8 * 70).unwrap();
    device.launch(&module, Launch::new().grid([70, 1, 1]).cooperative(true).pointer(x)).unwrap();
    assert_eq!(word(&device, x + 4 * 70), 69);
}
