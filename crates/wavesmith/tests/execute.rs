//! Kernels that lean on one part of the back end each, run on the emulator for every family of chips.

#[path = "execute/assembly.rs"]
mod assembly;
#[path = "execute/atomics.rs"]
mod atomics;
#[path = "execute/avoided_forms.rs"]
mod avoided_forms;
#[path = "execute/calls.rs"]
mod calls;
#[path = "execute/errata.rs"]
mod errata;
#[path = "execute/high_vgprs.rs"]
mod high_vgprs;
#[path = "execute/intrinsics.rs"]
mod intrinsics;
#[path = "execute/lanes.rs"]
mod lanes;
#[path = "execute/llvm24.rs"]
mod llvm24;
#[path = "execute/new_chips.rs"]
mod new_chips;
#[path = "execute/rounding.rs"]
mod rounding;
#[path = "execute/savings.rs"]
mod savings;
#[path = "execute/selection.rs"]
mod selection;
#[path = "execute/tuning.rs"]
mod tuning;

use wavesmith::{Compiler, Emit, Launch, Options, Source, Target};

const TARGETS: [(&str, &str); 14] = [
    ("gfx700", ""),
    ("gfx803", ""),
    ("gfx900", ""),
    ("gfx908", ""),
    ("gfx1010", ""),
    ("gfx90a", ""),
    ("gfx942", ""),
    ("gfx950", ""),
    ("gfx1030", ""),
    ("gfx1100", ""),
    ("gfx1100", "+wavefrontsize64"),
    ("gfx1170", ""),
    ("gfx1201", ""),
    ("gfx1250", ""),
];
const LANES: u32 = 80;

/// A kernel whose `body` makes `%result` of `%id` and of `%seven`, a uniform argument.
fn kernel(body: &str, attributes: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %seven) {attributes} {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
          {body}
          store i32 %result, ptr addrspace(1) %mine
          ret void
        }}\n"
    )
}

/// The assembly text of `module`.
#[track_caller]
fn assembly(module: &str, cpu: &str) -> String {
    let options = Options::new().emit(Emit::Assembly).verify(true);
    let compiled =
        Compiler::new().compile(&Source::new("k.ll", module), &Target::new(cpu).unwrap(), &options);
    String::from_utf8(compiled.unwrap_or_else(|error| panic!("{cpu}: {error}")).into_bytes()).unwrap()
}

/// Runs `module` on a buffer that starts out holding `1000 + id`.
#[track_caller]
fn check(module: &str, expected: impl Fn(u32) -> u32) {
    // That chip is from before DPP.
    check_on(
        TARGETS.into_iter().filter(|target| target.0 != "gfx700" || !module.contains(".dpp.")),
        module,
        expected,
    );
}

#[track_caller]
fn check_on(
    targets: impl IntoIterator<Item = (&'static str, &'static str)>,
    module: &str,
    expected: impl Fn(u32) -> u32,
) {
    let expected: Vec<u32> = (0..LANES).map(expected).collect();
    for (cpu, features) in targets {
        let target = Target::with_features(cpu, features).unwrap();
        let mut buffer: Vec<u8> = (0..LANES).flat_map(|id| (1000 + id).to_le_bytes()).collect();
        let outcome = Compiler::new()
            .compile(&Source::new("k.ll", module), &target, &Options::new().verify(true))
            .and_then(|output| {
                Launch::new()
                    .strict(true)
                    .block([LANES, 1, 1])
                    .buffer(&mut buffer)
                    .value(7u32.to_le_bytes())
                    .run(output.bytes())
            });
        if let Err(error) = outcome {
            panic!("{cpu} {features}: {error}");
        }
        let actual: Vec<u32> = buffer.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        assert_eq!(actual, expected, "on {cpu} {features}");
    }
}

#[test]
fn a_counter_that_leaves_a_divergent_loop_differs_between_lanes_around_an_outer_loop() {
    let body = "br label %outer
        outer:
          %round = phi i32 [0, %entry], [%next_round, %latch]
          %last = phi i32 [0, %entry], [%i, %latch]
          br label %inner
        inner:
          %i = phi i32 [%seven, %outer], [%next, %inner]
          %next = add i32 %i, 3
          %more = icmp ult i32 %i, %id
          br i1 %more, label %inner, label %latch
        latch:
          %next_round = add i32 %round, 1
          %again = icmp ult i32 %next_round, %seven
          br i1 %again, label %outer, label %done
        done:
          %result = mul i32 %last, 2";
    check(&kernel(body, ""), |id| 2 * (7 + id.saturating_sub(7).next_multiple_of(3)));
}

#[test]
fn a_boolean_keeps_the_value_with_which_each_lane_left_the_loop() {
    let body = "br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %next = add i32 %i, 1
          %seen = load volatile i32, ptr addrspace(1) %mine
          %sum = add i32 %seen, %next
          %low = and i32 %sum, 4
          %flag = icmp ne i32 %low, 0
          %more = icmp ult i32 %i, %id
          br i1 %more, label %loop, label %done
        done:
          %result = select i1 %flag, i32 %id, i32 99";
    check(&kernel(body, ""), |id| if (1000 + 2 * id + 1) & 4 != 0 { id } else { 99 });
}

#[test]
fn todays_control_flow_intrinsics_run() {
    let body = "%odd = trunc i32 %id to i1
          %if = call {i1, i64} @llvm.amdgcn.if.i64(i1 %odd)
          %takes_then = extractvalue {i1, i64} %if, 0
          %others = extractvalue {i1, i64} %if, 1
          br i1 %takes_then, label %then, label %flow
        then:
          br label %flow
        flow:
          %so_far = phi i32 [100, %then], [0, %entry]
          %else = call {i1, i64} @llvm.amdgcn.else.i64.i64(i64 %others)
          %takes_else = extractvalue {i1, i64} %else, 0
          %rest = extractvalue {i1, i64} %else, 1
          br i1 %takes_else, label %otherwise, label %join
        otherwise:
          br label %join
        join:
          %start = phi i32 [%so_far, %flow], [200, %otherwise]
          call void @llvm.amdgcn.end.cf.i64(i64 %rest)
          br label %loop
        loop:
          %broken = phi i64 [0, %join], [%now_broken, %loop]
          %i = phi i32 [0, %join], [%next, %loop]
          %next = add i32 %i, 1
          %leaves = icmp uge i32 %i, %id
          %now_broken = call i64 @llvm.amdgcn.if.break.i64(i1 %leaves, i64 %broken)
          %all_left = call i1 @llvm.amdgcn.loop.i64(i64 %now_broken)
          br i1 %all_left, label %done, label %loop
        done:
          call void @llvm.amdgcn.end.cf.i64(i64 %now_broken)
          %result = add i32 %start, %i";
    check(&kernel(body, ""), |id| id + if id % 2 == 1 { 100 } else { 200 });
}

#[test]
fn the_older_control_flow_intrinsics_run() {
    let body = "%odd = trunc i32 %id to i1
          %others = call i64 @llvm.amdgcn.if(i1 %odd, {} undef)
          br i1 %odd, label %then, label %flow
        then:
          %broken = call i64 @llvm.amdgcn.break(i64 0)
          br label %flow
        flow:
          %left = phi i64 [%broken, %then], [0, %entry]
          %rest = call i64 @llvm.amdgcn.else(i64 %others, {} undef)
          %both = call i64 @llvm.amdgcn.else.break(i64 %left, i64 0)
          %small = icmp ult i32 %id, %seven
          %all = call i64 @llvm.amdgcn.if.break(i1 %small, i64 %both)
          call void @llvm.amdgcn.loop(i64 %all, {} undef)
          call void @llvm.amdgcn.end.cf(i64 %rest)
          %has_left = icmp ne i64 %all, 0
          %result = zext i1 %has_left to i32";
    check(&kernel(body, ""), |id| u32::from(id % 2 == 1 || id < 7));
}

#[test]
fn recursion_keeps_each_frame_and_the_callers_registers() {
    let fibonacci = "define internal i32 @fibonacci(i32 %n) noinline {
        entry:
          %small = icmp ult i32 %n, 2
          br i1 %small, label %base, label %recurse
        base:
          ret i32 %n
        recurse:
          %one = sub i32 %n, 1
          %two = sub i32 %n, 2
          %a = call i32 @fibonacci(i32 %one)
          %b = call i32 @fibonacci(i32 %two)
          %sum = add i32 %a, %b
          ret i32 %sum
        }\n";
    let body = "%n = urem i32 %id, %seven
          %f = call i32 @fibonacci(i32 %n)
          %result = add i32 %f, %id";
    check(&(kernel(body, "") + fibonacci), |id| id + [0, 1, 1, 2, 3, 5, 8][id as usize % 7]);
}

#[test]
fn lanes_call_different_functions() {
    let callees = "define internal i32 @twice(i32 %x) {
          %r = shl i32 %x, 1
          ret i32 %r
        }
        define internal i32 @with_id(i32 %x) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %r = xor i32 %x, %id
          ret i32 %r
        }\n";
    let body = "%odd = trunc i32 %id to i1
          %callee = select i1 %odd, ptr @twice, ptr @with_id
          %x = load i32, ptr addrspace(1) %mine
          %result = call i32 %callee(i32 %x)";
    check(&(kernel(body, "") + callees), |id| if id % 2 == 1 { 2 * (1000 + id) } else { (1000 + id) ^ id });
}

#[test]
fn arguments_overflow_to_the_stack() {
    let list = |item: &dyn Fn(u32) -> String| (0..40).map(item).collect::<Vec<_>>().join(", ");
    let callee = format!(
        "define internal i32 @pick({}) noinline {{\n%a = sub i32 %p39, %p31\n%r = mul i32 %a, %p30\nret i32 %r\n}}",
        list(&|index| format!("i32 %p{index}"))
    );
    let arguments = list(&|index| if index == 39 { "i32 %id".into() } else { format!("i32 {index}") });
    check(&(kernel(&format!("%result = call i32 @pick({arguments})"), "") + &callee), |id| {
        id.wrapping_sub(31).wrapping_mul(30)
    });
}

#[test]
fn a_dynamic_allocation_is_as_large_as_any_lane_needs() {
    let body = "%count = add i32 %id, 1
          %first = alloca i32, i32 %count, addrspace(5)
          %second = alloca i32, i32 %seven, addrspace(5)
          %last = getelementptr i32, ptr addrspace(5) %first, i32 %id
          store volatile i32 %id, ptr addrspace(5) %last
          store volatile i32 -1, ptr addrspace(5) %second
          %result = load volatile i32, ptr addrspace(5) %last";
    check(&kernel(body, ""), |id| id);
}

#[test]
fn a_divergent_buffer_resource_gets_a_waterfall_loop() {
    let body = "%group = and i32 %id, -8
          %base = getelementptr i32, ptr addrspace(1) %out, i32 %group
          %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 32, i32 822243328)
          %within = and i32 %id, 7
          %offset = shl i32 %within, 2
          %loaded = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 %offset, i32 0, i32 0)
          %result = add i32 %loaded, %seven";
    check(&kernel(body, ""), |id| 1007 + id);
}

#[test]
fn inline_assembly_gets_its_operands_and_keeps_clear_of_its_clobbers() {
    let body = r#"%x = load i32, ptr addrspace(1) %mine
          %y = call i32 asm "v_mov_b32 v1, 0\0Av_lshlrev_b32 $0, $2, $0\0Av_xor_b32 $0, $3, $0", "=v,0,i,s,~{v1}"(i32 %id, i32 2, i32 %seven)
          %result = add i32 %x, %y"#;
    check(&kernel(body, ""), |id| 1000 + id + ((id << 2) ^ 7));
}

#[test]
fn a_branch_reaches_past_what_its_offset_can_hold() {
    let body = r#"%odd = trunc i32 %id to i1
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %latch]
          %x = phi i32 [%id, %entry], [%y, %latch]
          br i1 %odd, label %long, label %latch
        long:
          PADDING
          br label %latch
        latch:
          %y = phi i32 [%x, %loop], [%x8, %long]
          %next = add i32 %i, 4
          %more = icmp ult i32 %next, %seven
          br i1 %more, label %loop, label %done, !llvm.loop !0
        done:
          %result = add i32 %y, 0"#;
    let step = |index: u32| {
        let before = if index == 1 { "%x".into() } else { format!("%x{}", index - 1) };
        format!(
            "call void asm sideeffect \".rept 5000\\0As_nop 0\\0A.endr\", \"\"()\n%x{index} = call i32 asm sideeffect \"v_xor_b32 $0, {index}, $1\", \"=v,v\"(i32 {before})\n"
        )
    };
    let module = kernel(&body.replace("PADDING", &(1..=8).map(step).collect::<String>()), "");
    check(&(module + "!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.unroll.disable\"}"), |id| id);
}

/// Keeps `count` values alive across a divergent branch; uniform ones fill the SGPRs.
fn crowded(count: u32, seed: &str) -> String {
    let defs = (0..count).map(|index| {
        format!(
            "%v{index} = call i32 asm sideeffect \"{}\"(i32 {seed}, i32 {index})\n",
            if seed == "%id" {
                "v_xor_b32 $0, $2, $1\", \"=v,v,i"
            } else {
                "s_xor_b32 $0, $2, $1\", \"=s,s,i"
            }
        )
    });
    let uses = (0..count).map(|index| {
        format!("%t{index} = mul i32 %s{index}, 3\n%s{} = add i32 %t{index}, %v{index}\n", index + 1)
    });
    format!(
        "{}%odd = trunc i32 %id to i1
          br i1 %odd, label %then, label %join
        then:
          %loaded = load volatile i32, ptr addrspace(1) %mine
          br label %join
        join:
          %s0 = phi i32 [%loaded, %then], [0, %entry]
          {}%result = add i32 %s{count}, 0",
        defs.collect::<String>(),
        uses.collect::<String>()
    )
}

#[test]
fn values_survive_being_spilled() {
    let digest = |count: u32, seed: u32, id: u32| {
        (0..count).fold(id % 2 * (1000 + id), |sum, index| sum.wrapping_mul(3).wrapping_add(seed ^ index))
    };
    // To lanes of VGPRs; to AGPRs or the frame; and to a frame too large for an instruction's offset.
    check(&kernel(&crowded(150, "%seven"), ""), |id| digest(150, 7, id));
    check(&kernel(&crowded(300, "%id"), "\"amdgpu-flat-work-group-size\"=\"1,128\""), |id| {
        digest(300, id, id)
    });
    check(&kernel(&crowded(1300, "%id"), ""), |id| digest(1300, id, id));
}

#[test]
fn a_reduction_sees_only_the_active_lanes() {
    let body = "%few = icmp ult i32 %id, %seven
          br i1 %few, label %reduce, label %join
        reduce:
          %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %id, i32 0)
          br label %join
        join:
          %result = phi i32 [%sum, %reduce], [%id, %entry]";
    check(&kernel(body, ""), |id| if id < 7 { 21 } else { id });
}

#[test]
fn widened_modes_reach_inactive_lanes_and_leave_their_values_alone() {
    // Each even lane reads its odd neighbour, which has taken the other branch.
    let neighbour = |source: &str, mode: &str| {
        let body = format!(
            "%before = load i32, ptr addrspace(1) %mine
          %odd = trunc i32 %id to i1
          br i1 %odd, label %join, label %even
        even:
          {source}
          %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 false)
          %read = call i32 @llvm.amdgcn.strict.{mode}.i32(i32 %swapped)
          br label %join
        join:
          %result = phi i32 [%before, %entry], [%read, %even]"
        );
        kernel(&body, "")
    };
    let filled = "%x = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 %seven)";
    check(&neighbour(filled, "wwm"), |id| if id % 2 == 1 { 1000 + id } else { 7 });
    check(&neighbour("%x = add i32 %seven, 2", "wqm"), |id| if id % 2 == 1 { 1000 + id } else { 9 });
}

#[test]
fn a_kernel_with_too_much_lds_is_refused_with_the_figures() {
    let module = "@tile = addrspace(3) global [70000 x i8] undef\n".to_owned()
        + &kernel("%result = load volatile i32, ptr addrspace(3) @tile", "");
    let error = Compiler::new().compile(
        &Source::new("k.ll", &module),
        &Target::new("gfx1100").unwrap(),
        &Options::new(),
    );
    assert!(
        error.err().unwrap().to_string().contains("needs 70000 bytes of LDS, and a workgroup can have 65536")
    );
}
