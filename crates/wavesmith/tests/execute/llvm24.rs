//! What LLVM 23 and 24 have added to the IR, and what clang emits for C++.

use wavesmith::{Compiler, Options, Source, Target};
use wavesmith_support::float::{Format, Round};

use super::{assembly, check, check_on, kernel};

const FEW: [(&str, &str); 3] = [("gfx803", ""), ("gfx950", ""), ("gfx1201", "")];

#[track_caller]
fn check_body(body: &str, expected: impl Fn(u32) -> u32) {
    check_on(FEW, &kernel(body, ""), expected);
}

#[test]
fn bytes_hold_any_bits() {
    let body = "%raw = load <4 x b8>, ptr addrspace(1) %mine
          %changed = insertelement <4 x b8> %raw, b8 1, i32 3
          %word = bitcast <4 x b8> %changed to b32
          %result = bitcast b32 %word to i32";
    check_body(body, |id| (1 << 24) + 1000 + id);
}

#[test]
fn vector_atomics_carry_nothing_between_elements() {
    let body = "%old = atomicrmw elementwise add ptr addrspace(1) %mine, <2 x i16> <i16 -1, i16 2> monotonic
          %new = load atomic elementwise <2 x i16>, ptr addrspace(1) %mine monotonic, align 4
          %sum = add <2 x i16> %old, %new
          %result = bitcast <2 x i16> %sum to i32";
    for body in [body, &body.replace("elementwise ", "")] {
        check_body(body, |id| (2 << 16) + 2 * (1000 + id) - 1);
    }
}

#[test]
fn a_cast_that_is_not_null_reaches_the_same_memory() {
    let body = "%slot = getelementptr i32, ptr addrspace(3) @shared, i32 %id
          %flat = addrspacecast nonnull ptr addrspace(3) %slot to ptr
          %bits = ptrtoint ptr %flat to i64
          %again = inttoptr i64 %bits to ptr
          store i32 %id, ptr %again
          %result = load i32, ptr addrspace(3) %slot";
    check_on(FEW, &(kernel(body, "") + "@shared = addrspace(3) global [80 x i32] poison"), |id| id);
}

#[test]
fn bits_are_deposited_and_extracted() {
    let operands = "%wide = zext i32 %id to i64
          %value = mul i64 %wide, 81985529216486895
          %mask = mul i64 %wide, -7046029254386353131";
    let fold = "%high = lshr i64 %r, 32\n%both = xor i64 %r, %high\n%result = trunc i64 %both to i32";
    for name in ["pdep", "pext"] {
        check_body(
            &format!("{operands}\n%r = call i64 @llvm.{name}.i64(i64 %value, i64 %mask)\n{fold}"),
            |id| {
                let value = u64::from(id).wrapping_mul(81_985_529_216_486_895);
                let mask = u64::from(id).wrapping_mul(-7_046_029_254_386_353_131i64 as u64);
                let places = (0..64).filter(|place| mask >> place & 1 == 1).zip(0..);
                let moved = places.map(|(spread, packed)| match name {
                    "pdep" => (value >> packed & 1) << spread,
                    _ => (value >> spread & 1) << packed,
                });
                let result: u64 = moved.sum();
                (result ^ result >> 32) as u32
            },
        );
    }
}

const NARROW_FORMATS: [(&str, Format); 7] = [
    ("Float8E4M3FN", Format::E4M3),
    ("Float8E5M2", Format::E5M2),
    ("Float8E4M3FNUZ", Format::E4M3_FNUZ),
    ("Float8E5M2FNUZ", Format::E5M2_FNUZ),
    ("Float6E2M3FN", Format::E2M3),
    ("Float6E3M2FN", Format::E3M2),
    ("Float4E2M1FN", Format::E2M1),
];

#[test]
fn every_narrow_float_widens() {
    for ((name, format), first) in
        NARROW_FORMATS.into_iter().flat_map(|row| [0, 64, 128, 192].map(|at| (row, at)))
    {
        let bits = format.bits();
        let body = format!(
            "%number = add i32 %id, {first}
            %code = trunc i32 %number to i{bits}
            %wide = call float @llvm.convert.from.arbitrary.fp.f32.i{bits}(i{bits} %code, metadata !\"{name}\")
            %is_nan = fcmp uno float %wide, 0.0
            %raw = bitcast float %wide to i32
            %result = select i1 %is_nan, i32 1, i32 %raw"
        );
        check_on([FEW[1]], &kernel(&body, ""), |id| {
            let wide = format.decode(u64::from(id + first) % (1 << bits)) as f32;
            if wide.is_nan() { 1 } else { wide.to_bits() }
        });
    }
}

#[test]
fn floats_round_and_saturate_to_narrow_ones() {
    let modes = [("tonearest", Round::NearestEven), ("upward", Round::Up), ("towardzero", Round::TowardZero)];
    for ((name, format), (mode, round)) in
        NARROW_FORMATS.into_iter().flat_map(|row| modes.map(|it| (row, it)))
    {
        let bits = format.bits();
        // Exponents from -20 to 19 of both signs, with fractions that are exact, ties and neither.
        let body = format!(
            "%steps = mul i32 %id, 4325376
            %size = add i32 %steps, 897581056
            %sign = shl i32 %id, 31
            %raw = or i32 %size, %sign
            %x = bitcast i32 %raw to float
            %code = call i{bits} @llvm.convert.to.arbitrary.fp.i{bits}.f32(float %x, metadata !\"{name}\", metadata !\"round.{mode}\", i1 true)
            %result = zext i{bits} %code to i32"
        );
        check_on([FEW[1]], &kernel(&body, ""), |id| {
            let x = f32::from_bits((id * 4_325_376 + 897_581_056) | id << 31);
            let largest = format.decode(format.max_finite());
            format.encode(f64::from(x).clamp(-largest, largest), round) as u32
        });
    }
}

#[test]
fn a_scale_has_only_an_exponent() {
    let body = "%code = trunc i32 %id to i8
          %wide = call double @llvm.convert.from.arbitrary.fp.f64.i8(i8 %code, metadata !\"Float8E8M0FNU\")
          %scaled = fmul double %wide, 7.0
          %back = call i8 @llvm.convert.to.arbitrary.fp.i8.f64(double %scaled, metadata !\"Float8E8M0FNU\", metadata !\"round.tonearest\", i1 false)
          %result = zext i8 %back to i32";
    check_body(body, |id| id + 3);
}

#[test]
fn masked_division_leaves_out_a_zero_divisor() {
    type Expected = fn(i32) -> i32;
    let operations: [(_, Expected); 4] = [
        ("udiv", |x| (x as u32 / 7) as i32),
        ("sdiv", |x| x / 7),
        ("urem", |x| (x as u32 % 7) as i32),
        ("srem", |x| x % 7),
    ];
    for (name, expected) in operations {
        let body = format!(
            "%x = sub i32 %id, 40
            %a = insertelement <2 x i32> splat (i32 1), i32 %x, i32 1
            %b = insertelement <2 x i32> zeroinitializer, i32 %seven, i32 1
            %r = call <2 x i32> @llvm.masked.{name}.v2i32(<2 x i32> %a, <2 x i32> %b, <2 x i1> <i1 0, i1 1>)
            %result = extractelement <2 x i32> %r, i32 1"
        );
        check_body(&body, |id| expected(id as i32 - 40) as u32);
    }
}

#[test]
fn number_reductions_pass_over_nans() {
    for (name, expected) in [("fmaximumnum", u32::max as fn(_, _) -> _), ("fminimumnum", u32::min)] {
        let body = format!(
            "%x = uitofp i32 %id to float
            %v = insertelement <3 x float> <float 0x7FF4000000000000, float 9.0, float 0.0>, float %x, i32 2
            %r = call float @llvm.vector.reduce.{name}.v3f32(<3 x float> %v)
            %result = fptoui float %r to i32"
        );
        check_body(&body, |id| expected(id, 9));
    }
}

#[test]
fn structured_addresses_reach_members() {
    let body = "%object = call elementtype({i8, [4 x i32]}) ptr addrspace(5) @llvm.structured.alloca.p5()
          %index = and i32 %id, 3
          %member = call ptr addrspace(5) (ptr addrspace(5), ...) @llvm.structured.gep.p5(ptr addrspace(5) elementtype({i8, [4 x i32]}) %object, i32 1, i32 %index)
          store volatile i32 %id, ptr addrspace(5) %member
          %same = getelementptr {i8, [4 x i32]}, ptr addrspace(5) %object, i32 0, i32 1, i32 %index
          %never = icmp ugt i32 %id, 99
          call void @llvm.cond.loop(i1 %never)
          %result = load volatile i32, ptr addrspace(5) %same";
    check_body(body, |id| id);
    let spin = "define void @f() {\ncall void @llvm.looptrap()\nret void\n}";
    assert!(assembly(spin, "gfx950").contains("branch"));
}

#[test]
fn coherent_accesses_name_their_scope() {
    let body =
        "%four = call <4 x i32> @llvm.amdgcn.av.load.b128.p1(ptr addrspace(1) %out, metadata !{!\"agent\"})
          %own = alloca <4 x i32>, addrspace(5)
          %flat = addrspacecast ptr addrspace(5) %own to ptr
          call void @llvm.amdgcn.av.store.b128.p0(ptr %flat, <4 x i32> %four, metadata !{!\"workgroup\"})
          %back = load <4 x i32>, ptr %flat
          %result = extractelement <4 x i32> %back, i32 3
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()";
    check_body(body, |_| 1003);
    assert!(assembly(&kernel(body, ""), "gfx1201").contains("scope:SCOPE_DEV"));
}

#[test]
fn a_scalar_load_reads_through_a_resource_pointer() {
    let body = "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 320, i32 159744)
          %result = call i32 @llvm.amdgcn.ptr.s.buffer.load.i32(ptr addrspace(8) %resource, i32 8, i32 0)
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()";
    check_on([FEW[1]], &kernel(body, ""), |_| 1002);
}

#[test]
fn scalar_intrinsics_give_their_instructions() {
    let module = "define i1 @f(ptr inreg %code, i32 inreg %n) {
          call void @llvm.amdgcn.s.prefetch.inst.p0(ptr %code, i32 %n)
          call void @llvm.amdgcn.s.wait.event(i16 2)
          call void @llvm.write_volatile_register.i32(metadata !{!\"m0\"}, i32 %n)
          %ok = call i1 @llvm.amdgcn.s.alloc.vgpr(i32 %n)
          ret i1 %ok
        }";
    let text = assembly(module, "gfx1201");
    for line in ["s_prefetch_inst s[0:1], 0x0, s2, 0", "s_wait_event", "s_mov_b32 m0, s2", "s_alloc_vgpr s2"]
    {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn barriers_in_their_own_space_are_numbers() {
    let module = "@pair = internal addrspace(15) global [2 x target(\"amdgcn.named.barrier\", 0)] poison
        define amdgpu_kernel void @k() {
          call void @llvm.amdgcn.s.barrier.join(ptr addrspace(15) getelementptr (i8, ptr addrspace(15) @pair, i32 16))
          call void @llvm.amdgcn.s.barrier.join(ptr addrspace(15) inttoptr (i32 4 to ptr addrspace(15)))
          ret void
        }";
    let text = assembly(module, "gfx1250");
    let moves = text.lines().filter(|line| line.contains("s_mov_b32"));
    let numbers: Vec<u32> = moves.filter_map(|line| line.rsplit(' ').next()?.parse().ok()).collect();
    assert_eq!(numbers, [2, 4], "{text}");
    assert!(text.contains("named_barrier_count 1"));
}

#[test]
fn a_tensor_copy_takes_five_groups() {
    let module = "define void @f(<4 x i32> inreg %a, <8 x i32> inreg %b) {
          call void @llvm.amdgcn.tensor.load.to.lds(<4 x i32> %a, <8 x i32> %b, <4 x i32> %a, <4 x i32> %a, <8 x i32> poison, i32 0)
          call void @llvm.amdgcn.tensor.store.from.lds(<4 x i32> %a, <8 x i32> %b, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> poison, i32 0)
          ret void
        }";
    let text = assembly(module, "gfx1250");
    let groups = |name: &str| text.lines().find(|line| line.contains(name)).unwrap().matches("s[").count();
    assert_eq!([groups("tensor_load_to_lds"), groups("tensor_store_from_lds")], [4, 2]);
}

#[test]
fn gfx1251_multiplies_matrices_of_doubles() {
    let module = "define <8 x double> @f(<2 x double> %a, <2 x double> %b, <8 x double> %c) {
          %r = call <8 x double> @llvm.amdgcn.wmma.f64.16x16x4.f64(i1 1, <2 x double> %a, i1 1, <2 x double> %b, i16 3, <8 x double> %c, i1 0, i1 0)
          ret <8 x double> %r
        }";
    let text = assembly(module, "gfx1251");
    assert!(
        text.contains("v_wmma_f64_16x16x4_f64") && text.contains("neg_lo:[1,1,1] neg_hi:[0,0,1]"),
        "{text}"
    );
}

#[test]
fn variadic_functions_read_their_arguments() {
    let sum = "define internal i32 @sum(i32 %first, ...) INLINING {
          %list = alloca ptr, addrspace(5)
          %copy = alloca ptr, addrspace(5)
          call void @llvm.va_start.p5(ptr addrspace(5) %list)
          %byte = va_arg ptr addrspace(5) %list, i8
          call void @llvm.va_copy.p5(ptr addrspace(5) %copy, ptr addrspace(5) %list)
          %next = load ptr, ptr addrspace(5) %copy
          %double = load double, ptr %next, align 4
          %member = getelementptr i8, ptr %next, i64 12
          %last = load i32, ptr %member
          call void @llvm.va_end.p5(ptr addrspace(5) %list)
          %a = zext i8 %byte to i32
          %b = fptoui double %double to i32
          %ab = add i32 %a, %b
          %cd = add i32 %first, %last
          %all = add i32 %ab, %cd
          ret i32 %all
        }";
    let body = "%pair = alloca [2 x i32], addrspace(5)
          store <2 x i32> <i32 0, i32 4000>, ptr addrspace(5) %pair, align 4
          %result = call i32 (i32, ...) @sum(i32 %id, i8 20, double 300.0, ptr addrspace(5) byval([2 x i32]) %pair)";
    for inlining in ["", "noinline"] {
        check(&(kernel(body, "") + &sum.replace("INLINING", inlining)), |id| 4320 + id);
    }
}

#[test]
fn virtual_calls_go_through_global_pointers() {
    let table = "@table = addrspace(1) constant [2 x ptr addrspace(1)] [
          ptr addrspace(1) addrspacecast (ptr @twice to ptr addrspace(1)),
          ptr addrspace(1) addrspacecast (ptr @same to ptr addrspace(1))]
        define internal i32 @twice(i32 %x) {\n%r = shl i32 %x, 1\nret i32 %r\n}
        define internal i32 @same(i32 %x) {\nret i32 %x\n}";
    let body = "%kind = and i32 %id, 1
          %entry_address = getelementptr ptr addrspace(1), ptr addrspace(1) @table, i32 %kind
          %method = load ptr addrspace(1), ptr addrspace(1) %entry_address
          %result = tail call noundef addrspace(1) i32 %method(i32 %id)";
    check(&(kernel(body, "") + table), |id| id << (1 - id % 2));
}

#[test]
fn a_frozen_value_keeps_no_range_from_a_broken_promise() {
    for distance in [0, 8] {
        let chain: String = (0..distance).map(|at| format!("%v{} = xor i32 %v{at}, %id\n", at + 1)).collect();
        let body = format!(
            "%large = or i32 %id, 2147483520
            %v0 = add nsw i32 %large, 2147483520
            {chain}
            %frozen = freeze i32 %v{distance}
            %masked = and i32 %frozen, 2147483647
            store volatile i32 %masked, ptr addrspace(1) %mine
            %stored = load volatile i32, ptr addrspace(1) %mine
            %result = lshr i32 %stored, 31"
        );
        check_body(&body, |_| 0);
    }
}

#[test]
fn a_branch_on_a_constant_hides_what_the_chip_lacks() {
    let body = "%version = load i32, ptr addrspace(4) @version
          %is_old = icmp ult i32 %version, 11000
          br i1 %is_old, label %old, label %done
        old:
          call void @llvm.amdgcn.ds.gws.barrier(i32 0, i32 0)
          br label %done
        done:
          %result = add i32 %version, %id";
    check_on([FEW[2]], &(kernel(body, "") + "@version = internal addrspace(4) constant i32 12001"), |id| {
        12001 + id
    });
}

#[test]
fn a_flat_saturating_subtraction_stops_at_zero() {
    let take = "define void @take(ptr %p) noinline {
          %old = atomicrmw usub_sat ptr %p, i32 1040 syncscope(\"agent\") monotonic
          ret void
        }";
    let body = "%flat = addrspacecast ptr addrspace(1) %mine to ptr
          call void @take(ptr %flat)
          %result = load atomic i32, ptr addrspace(1) %mine monotonic, align 4";
    check_on(FEW, &(kernel(body, "") + take), |id| id.saturating_sub(40));
}

#[test]
fn only_the_kernel_that_asks_has_split_workgroups() {
    let module = "define amdgpu_kernel void @split() \"amdgpu-tg-split\" {
          fence syncscope(\"workgroup\") acquire
          ret void
        }
        define amdgpu_kernel void @whole() {\nret void\n}";
    let text = assembly(module, "gfx942");
    assert_eq!(text.matches("amdhsa_tg_split 1").count(), 1);
    assert!(text.contains("buffer_inv sc0"));
}

const FLAGS: &str = "define amdgpu_kernel void @a() #0 {\nret void\n}
    define amdgpu_kernel void @b() #0 {\nret void\n}
    attributes #0 = { \"amdgpu-no-queue-ptr\" \"amdgpu-agpr-alloc\"=\"0\" \"amdgpu-no-such-thing\" }
    !llvm.module.flags = !{!0, !1, !2, !3}
    !0 = !{i32 1, !\"amdgpu.xnack\", i32 1}
    !1 = !{i32 1, !\"amdgpu.sramecc\", i32 0}
    !2 = !{i32 7, !\"amdgpu.buffer.oob.mode\", i32 2}
    !3 = !{i32 1, !\"amdgpu.novelty\", i32 1}";

#[test]
fn module_flags_choose_the_target_id() {
    assert!(assembly(FLAGS, "gfx942").contains("gfx942:sramecc-:xnack+"));
    let other = Target::new("gfx942:xnack-").unwrap();
    let error = Compiler::new().compile(&Source::new("k.ll", FLAGS), &other, &Options::new()).unwrap_err();
    assert!(error.to_string().contains("asks for xnack+"), "{error}");
}

#[test]
fn each_unknown_name_gets_one_warning() {
    let target = Target::new("gfx942").unwrap();
    let output = Compiler::new().compile(&Source::new("k.ll", FLAGS), &target, &Options::new()).unwrap();
    let messages: Vec<_> = output.warnings().iter().map(|warning| warning.message()).collect();
    assert_eq!(
        messages,
        [
            "the attribute \"amdgpu-no-such-thing\" is not honoured",
            "the module flag \"amdgpu.novelty\" is not honoured"
        ]
    );
}

#[test]
fn a_triple_with_a_version_names_a_processor() {
    let versions = [
        ("9.0a", "gfx90a"),
        ("10.30", "gfx1030"),
        ("12.50s", "gfx1250-strict"),
        ("9.4", "gfx9-4-generic"),
        ("11", "gfx11-generic"),
        ("8", "gfx801"),
    ];
    for (version, processor) in versions {
        assert_eq!(Target::processor_of_triple(&format!("amdgpu{version}-amd-amdhsa")).unwrap(), processor);
    }
    assert_eq!(Target::processor_of_triple("amdgcn-amd-amdhsa"), None);
}

#[test]
fn an_unknown_intrinsic_is_not_explained_by_its_prefix() {
    assert!(wavesmith::explain("llvm.amdgcn.raw.buffer.load.v4f32").is_ok());
    assert!(wavesmith::explain("llvm.amdgcn.raw.buffer.load.sideways").is_err());
}
