//! Writes kernels that mix the instructions which hazards concern, with many values live at once.
//!
//! A kernel loads a pool of values of each type, runs random steps that each replace one value, and stores
//! the pools. Steps take their operands as they are, so that the instructions can end up side by side.

use std::fmt::Write;

use wavesmith_isa::{Feature, Target, op};

use crate::generate::Random;

/// The bytes of the buffer that each work-item has for each value.
pub const VALUE_BYTES: usize = 64;
pub const LANES: usize = 64;

const TYPES: [&str; 10] = [
    "i32",
    "i64",
    "float",
    "double",
    "<2 x float>",
    "<4 x i32>",
    "<4 x float>",
    "<4 x double>",
    "<4 x half>",
    "<8 x float>",
];

/// A step's result type, and its IR. In that, `%r` is the result, `%r.x` a temporary, and `{T}` any value of
/// type `T`.
type Step = (&'static str, &'static str);

const COMMON: &[Step] = &[
    ("i32", "%r = add i32 {i32}, {i32}"),
    ("i32", "%r = xor i32 {i32}, {i32}"),
    ("i32", "%r.c = icmp ult i32 {i32}, {i32}\n%r = select i1 %r.c, i32 {i32}, i32 {i32}"),
    ("i32", "%r.u = call i32 @llvm.amdgcn.readfirstlane.i32(i32 {i32})\n%r = add i32 %r.u, {i32}"),
    ("i32", "%r = call i32 @callee(i32 {i32}, i32 {i32})"),
    ("i32", "%r = call i32 asm \"v_xor_b32 $0, $1, $2\", \"=v,v,v\"(i32 {i32}, i32 {i32})"),
    ("i64", "%r.m = and i32 {i32}, 63\n%r.c = zext i32 %r.m to i64\n%r = shl i64 {i64}, %r.c"),
    ("i64", "%r.m = and i32 {i32}, 63\n%r.c = zext i32 %r.m to i64\n%r = ashr i64 {i64}, %r.c"),
    ("i64", "%r = add i64 {i64}, {i64}"),
    ("float", "%r = fadd float {float}, {float}"),
    ("float", "%r = fmul float {float}, {float}"),
    ("float", "%r = call float @llvm.amdgcn.rcp.f32(float {float})"),
    ("float", "%r = fdiv float {float}, {float}"),
    ("float", "%r = extractelement <4 x float> {<4 x float>}, i32 2"),
    ("double", "%r = call double @llvm.fma.f64(double {double}, double {double}, double {double})"),
    ("double", "%r = extractelement <4 x double> {<4 x double>}, i32 1"),
    ("<2 x float>", "%r = fmul <2 x float> {<2 x float>}, {<2 x float>}"),
    (
        "<2 x float>",
        "%r.h = shufflevector <2 x float> {<2 x float>}, <2 x float> poison, <2 x i32> <i32 1, i32 1>
         %r = call <2 x float> @llvm.fma.v2f32(<2 x float> {<2 x float>}, <2 x float> %r.h, <2 x float> {<2 x float>})",
    ),
    ("<4 x half>", "%r = fadd <4 x half> {<4 x half>}, {<4 x half>}"),
    ("<4 x float>", "%r = insertelement <4 x float> {<4 x float>}, float {float}, i32 1"),
    (
        "<4 x i32>",
        "%r.s = bitcast <4 x i32> {<4 x i32>} to <4 x i32>
         store volatile <4 x i32> %r.s, ptr addrspace(1) %scratch
         %r = add <4 x i32> %r.s, splat (i32 1)",
    ),
    (
        "<4 x i32>",
        "%r.s = bitcast <4 x i32> {<4 x i32>} to <4 x i32>
         call void @llvm.amdgcn.raw.ptr.buffer.store.v4i32(<4 x i32> %r.s, ptr addrspace(8) %resource, i32 %offset, i32 %zero, i32 0)
         %r = add <4 x i32> %r.s, splat (i32 1)",
    ),
];

const DPP: &[Step] = &[
    ("i32", "%r = call i32 @llvm.amdgcn.update.dpp.i32(i32 {i32}, i32 {i32}, i32 273, i32 15, i32 15, i1 false)"),
    (
        "float",
        "%r.d = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float {float}, i32 177, i32 15, i32 15, i1 true)
         %r = fadd float %r.d, {float}",
    ),
];

const DOT: &[Step] = &[(
    "i32",
    "%r = call i32 asm \"v_dot4_u32_u8 $0, $1, $2, $0\", \"=v,v,v,0\"(i32 {i32}, i32 {i32}, i32 {i32})",
)];

const MFMA: &[Step] = &[
    (
        "<4 x float>",
        "%r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float {float}, float {float}, <4 x float> {<4 x float>}, i32 0, i32 0, i32 0)",
    ),
    (
        "<4 x float>",
        "%r = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> {<4 x half>}, <4 x half> {<4 x half>}, <4 x float> {<4 x float>}, i32 0, i32 0, i32 0)",
    ),
];

const DOUBLE_MFMA: &[Step] = &[
    (
        "double",
        "%r = call double @llvm.amdgcn.mfma.f64.4x4x4f64(double {double}, double {double}, double {double}, i32 0, i32 0, i32 0)",
    ),
    (
        "<4 x double>",
        "%r = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double {double}, double {double}, <4 x double> {<4 x double>}, i32 0, i32 0, i32 0)",
    ),
];

const SCALED_MFMA: &[Step] = &[(
    "<4 x float>",
    "%r.s = and i32 {i32}, 127
     %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v4i32(<4 x i32> {<4 x i32>}, <4 x i32> {<4 x i32>}, <4 x float> {<4 x float>}, i32 4, i32 4, i32 0, i32 %r.s, i32 0, i32 %r.s)",
)];

/// For the chips on which each lane has eight elements of a factor.
const NARROW_WMMA: &[Step] = &[(
    "<8 x float>",
    "%r.a = shufflevector <4 x half> {<4 x half>}, <4 x half> {<4 x half>}, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
     %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %r.a, <8 x half> %r.a, <8 x float> {<8 x float>})",
)];

/// For the chips on which both halves of the wave must hold the same factors.
const WIDE_WMMA: &[Step] = &[(
    "<8 x float>",
    "%r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> splat (half 0.5), <16 x half> splat (half 0.25), <8 x float> {<8 x float>})",
)];

fn steps_for(target: &Target) -> Vec<Step> {
    let has_wmma = target.supports(op::V_WMMA_F32_16X16X16_F16) && target.wave_size() == 32;
    let has_wide_wmma = has_wmma && target.src_len(op::V_WMMA_F32_16X16X16_F16, 0) == 8;
    let optional = [
        (DPP, target.has(Feature::Dpp)),
        (DOT, target.supports(op::V_DOT4_U32_U8)),
        (MFMA, target.has(Feature::Mai)),
        (DOUBLE_MFMA, target.supports(op::V_MFMA_F64_4X4X4_4B_F64)),
        (SCALED_MFMA, target.supports(op::V_MFMA_SCALE_F32_16X16X128_F8F6F4)),
        (WIDE_WMMA, has_wide_wmma),
        (NARROW_WMMA, has_wmma && !has_wide_wmma),
    ];
    let mut steps = COMMON.to_vec();
    for (family, is_supported) in optional {
        if is_supported {
            // Twice, so that they are not lost among the common ones.
            steps.extend(family.repeat(2));
        }
    }
    steps
}

pub struct Kernel {
    body: String,
    /// How many values it loads and stores.
    pub values: usize,
}

struct Writer {
    random: Random,
    text: String,
    /// The type and the name of each live value.
    pool: Vec<(&'static str, String)>,
}

impl Writer {
    /// Most operands are fresh results, since that is what triggers hazards.
    fn pick(&mut self, ty: &str) -> usize {
        let candidates: Vec<usize> = (0..self.pool.len()).filter(|&index| self.pool[index].0 == ty).collect();
        let back = if self.random.below(2) == 0 { 0 } else { self.random.below(candidates.len() as u64) };
        candidates[candidates.len() - 1 - back as usize]
    }

    fn step(&mut self, (ty, template): Step, number: usize) {
        let name = format!("%s{number}");
        let mut text = template.replace("%r.", &format!("{name}.")).replace("%r ", &format!("{name} "));
        while let Some(start) = text.find('{') {
            let end = start + text[start..].find('}').unwrap();
            let operand = self.pick(&text[start + 1..end]);
            text.replace_range(start..=end, &self.pool[operand].1);
        }
        writeln!(self.text, "{text}").unwrap();
        if self.random.below(3) == 0 {
            self.text.push_str("call void @llvm.amdgcn.sched.barrier(i32 0)\n");
        }
        let replaced = self.pick(ty);
        self.pool.remove(replaced);
        self.pool.push((ty, name));
    }

    fn address(&mut self, name: &str, index: usize) {
        let offset = (index + 1) * LANES * VALUE_BYTES;
        writeln!(self.text, "{name} = getelementptr i8, ptr addrspace(1) %scratch, i32 {offset}").unwrap();
    }

    /// Which NaN comes out depends on the order of operands, so none is stored.
    fn store(&mut self, index: usize) {
        let (ty, mut name) = self.pool[index].clone();
        if !ty.contains("i32") && ty != "i64" {
            let condition = ty.split_once(" x ").map_or("i1".into(), |(lanes, _)| format!("{lanes} x i1>"));
            writeln!(self.text, "%nan{index} = fcmp uno {ty} {name}, zeroinitializer").unwrap();
            writeln!(
                self.text,
                "%o{index} = select {condition} %nan{index}, {ty} zeroinitializer, {ty} {name}"
            )
            .unwrap();
            name = format!("%o{index}");
        }
        self.address(&format!("%to{index}"), index);
        writeln!(self.text, "store {ty} {name}, ptr addrspace(1) %to{index}").unwrap();
    }
}

impl Kernel {
    pub fn random(seed: u64, target: &Target) -> Self {
        let mut writer = Writer { random: Random(seed), text: String::new(), pool: Vec::new() };
        let values = TYPES.len() + writer.random.below(50) as usize;
        for index in 0..values {
            let ty = TYPES[index % TYPES.len()];
            writer.address(&format!("%from{index}"), index);
            writeln!(writer.text, "%v{index} = load volatile {ty}, ptr addrspace(1) %from{index}").unwrap();
            writer.pool.push((ty, format!("%v{index}")));
        }
        let mut steps = steps_for(target);
        // A call changes the allocation and separates everything, so most kernels have none.
        if writer.random.below(3) != 0 {
            steps.retain(|step| !step.1.contains("@callee"));
        }
        for number in 0..120 {
            let step = steps[writer.random.below(steps.len() as u64) as usize];
            writer.step(step, number);
            // Hazards also reach across branches.
            if writer.random.below(16) == 0 {
                writeln!(
                    writer.text,
                    "br i1 %never, label %side{number}, label %on{number}
                     side{number}:
                     store volatile i32 0, ptr addrspace(1) %scratch
                     br label %on{number}
                     on{number}:"
                )
                .unwrap();
            }
        }
        (0..values).for_each(|index| writer.store(index));
        Self { body: writer.text, values }
    }

    /// The module. The first `LANES * VALUE_BYTES` bytes of its buffer are scratch space.
    pub fn text(&self, attributes: &str) -> String {
        format!(
            "define internal i32 @callee(i32 %a, i32 %b) noinline {{
               %product = mul i32 %a, %b
               ret i32 %product
             }}
             define amdgpu_kernel void @k(ptr addrspace(1) %buffer, i32 %zero) \"amdgpu-flat-work-group-size\"=\"64,64\" {attributes} {{
               %id = call i32 @llvm.amdgcn.workitem.id.x()
               %offset = mul i32 %id, {VALUE_BYTES}
               %scratch = getelementptr i8, ptr addrspace(1) %buffer, i32 %offset
               %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %buffer, i16 0, i64 4096, i32 822243328)
               %never = icmp ne i32 %zero, 0
               {}
               ret void
             }}",
            self.body
        )
    }
}
