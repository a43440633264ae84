//! Atomics that are combined across a wave give what the lanes would get one after another.

use wavesmith::{Compiler, Launch, Options, Source, Target};

const LANES: usize = 27;
const START: u64 = 0x40;

/// Every third lane sits out.
fn takes_part(lane: &u64) -> bool {
    !lane.is_multiple_of(3)
}

/// The final value in memory, followed by each lane's old one.
fn run(cpu: &str, op: &str, ty: &str, operand: &str) -> Vec<u64> {
    let (to_operand, from_result) =
        if ty == "double" { ("uitofp", "fptoui") } else { ("bitcast", "bitcast") };
    let kernel = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %words) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %lane = zext i32 %id to i64
          %third = urem i64 %lane, 3
          %takes_part = icmp ne i64 %third, 0
          br i1 %takes_part, label %inside, label %after
        inside:
          %varying = mul i64 %lane, 5
          %uniform = add i64 0, 5
          %operand = {to_operand} i64 %{operand} to {ty}
          %old = atomicrmw {op} ptr addrspace(1) %words, {ty} %operand monotonic
          %number = {from_result} {ty} %old to i64
          %own = getelementptr [1 x i64], ptr addrspace(1) %words, i64 1, i64 %lane
          store i64 %number, ptr addrspace(1) %own
          br label %after
        after:
          ret void
        }}"
    );
    let source = Source::new("k.ll", kernel.as_str());
    let output = Compiler::new().compile(&source, &Target::new(cpu).unwrap(), &Options::new()).unwrap();
    let first = if ty == "double" { (START as f64).to_bits() } else { START };
    let mut buffer = [first.to_le_bytes().as_slice(), &[0; LANES * 8]].concat();
    Launch::new().strict(true).block([LANES as u32, 1, 1]).buffer(&mut buffer).run(output.bytes()).unwrap();
    let mut words: Vec<u64> =
        buffer.chunks(8).map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap())).collect();
    if ty == "double" {
        words[0] = f64::from_bits(words[0]) as u64;
    }
    words
}

#[test]
fn each_lane_sees_the_lanes_below_it() {
    type Operation = fn(u64, u64) -> u64;
    let operations: [(&str, &str, Operation); 8] = [
        ("add", "i64", u64::wrapping_add),
        ("sub", "i64", u64::wrapping_sub),
        ("xor", "i64", |a, b| a ^ b),
        ("and", "i64", |a, b| a & b),
        ("max", "i64", u64::max),
        ("umin", "i64", u64::min),
        ("fadd", "double", u64::wrapping_add),
        ("fmax", "double", u64::max),
    ];
    for (op, ty, apply) in operations {
        for operand in ["uniform", "varying"] {
            let mut expected = vec![0; LANES + 1];
            expected[0] = START;
            for lane in (0..LANES as u64).filter(takes_part) {
                expected[lane as usize + 1] = expected[0];
                expected[0] = apply(expected[0], if operand == "uniform" { 5 } else { lane * 5 });
            }
            for cpu in ["gfx700", "gfx942", "gfx1100", "gfx1201"] {
                assert_eq!(run(cpu, op, ty, operand), expected, "{op} of a {operand} operand on {cpu}");
            }
        }
    }
}
