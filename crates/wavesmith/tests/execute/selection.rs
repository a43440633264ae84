//! Operations that some chips have one instruction for, and others do not.

use wavesmith::{Compiler, Emit, Options, Source, Target};

use crate::{check, check_on, kernel};

const FAT_POINTER: &str = "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 320, i32 822243328)
          %start = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
          %word = getelementptr i32, ptr addrspace(7) %start, i32 %id\n";

#[test]
fn buffers_do_by_swapping_the_atomics_that_they_lack() {
    let body = FAT_POINTER.to_owned()
        + "%old = atomicrmw nand ptr addrspace(7) %word, i32 %seven monotonic
          %byte = getelementptr i8, ptr addrspace(7) %word, i32 1
          %narrow = atomicrmw add ptr addrspace(7) %byte, i8 3 seq_cst
          %new = load atomic i32, ptr addrspace(7) %word seq_cst, align 4
          %result = xor i32 %new, %old";
    check(&kernel(&body, ""), |id| (!((1000 + id) & 7) & !0xff00 | 0x200) ^ (1000 + id));
}

#[test]
fn saturating_arithmetic_stops_at_each_widths_bounds() {
    let body = "%wide = shl i32 %id, 25
          %short = trunc i32 %id to i16
          %half = mul i16 %short, 800
          %a = call i16 @llvm.uadd.sat.i16(i16 %half, i16 30000)
          %b = call i16 @llvm.ssub.sat.i16(i16 %half, i16 -9000)
          %c = call i32 @llvm.sadd.sat.i32(i32 %wide, i32 1000000000)
          %pair = insertelement <2 x i16> poison, i16 %a, i32 0
          %both = insertelement <2 x i16> %pair, i16 %b, i32 1
          %bits = bitcast <2 x i16> %both to i32
          %result = xor i32 %bits, %c";
    check(&kernel(body, ""), |id| {
        let half = id as u16 * 800;
        let a = half.saturating_add(30000);
        let b = (half as i16).saturating_sub(-9000) as u16;
        (u32::from(a) | u32::from(b) << 16) ^ ((id << 25) as i32).saturating_add(1_000_000_000) as u32
    });
}

#[test]
fn arithmetic_on_a_neighbouring_lane_keeps_what_the_move_would_have_kept() {
    // Each lane reads the one before it in its row of 16; the first has none.
    for (op, old, rows, reads_zero) in
        [("add", 0, 15, false), ("umin", -1, 5, false), ("add", 9, 15, false), ("umin", -1, 15, true)]
    {
        let combine =
            if op == "add" { "add i32 %moved, %x" } else { "call i32 @llvm.umin.i32(i32 %moved, i32 %x)" };
        let body = format!(
            "%x = load i32, ptr addrspace(1) %mine
            %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 {old}, i32 %x, i32 273, i32 {rows}, i32 15, i1 {reads_zero})
            %result = {combine}"
        );
        check(&kernel(&body, ""), |id| {
            let moved = match id % 16 {
                _ if rows >> (id / 16 % 4) & 1 == 0 => old as u32,
                0 if reads_zero => 0,
                0 => old as u32,
                _ => 999 + id,
            };
            if op == "add" { moved + 1000 + id } else { moved.min(1000 + id) }
        });
    }
}

#[test]
fn the_global_data_share_is_apart_from_lds() {
    let body = "%local = getelementptr i32, ptr addrspace(3) @local, i32 %id
          %shared = getelementptr i32, ptr addrspace(2) @shared, i32 %id
          store volatile i32 %id, ptr addrspace(3) %local
          store volatile i32 %seven, ptr addrspace(2) %shared
          %first = atomicrmw add ptr addrspace(2) %shared, i32 %id monotonic
          %a = load volatile i32, ptr addrspace(3) %local
          %b = load volatile i32, ptr addrspace(2) %shared
          %sum = add i32 %a, %b
          %result = add i32 %sum, %first";
    let variables =
        "@local = addrspace(3) global [80 x i32] poison\n@shared = addrspace(2) global [80 x i32] poison";
    let targets = ["gfx700", "gfx803", "gfx900", "gfx1030"].map(|cpu| (cpu, ""));
    check_on(targets, &(kernel(body, "") + variables), |id| 2 * id + 14);
}

/// Twenty tiles of sixteen registers do not fit the VGPRs.
#[test]
fn accumulators_that_overflow_the_vgprs_still_add_up() {
    let each = |line: &dyn Fn(u32) -> String| (0..20).map(line).collect::<String>();
    let body = format!(
        "br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          {}{}
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %seven
          br i1 %more, label %loop, label %done
        done:
          %s0 = fadd float 0.0, 0.0
          {}%sum = fptoui float %s20 to i32
          %is_whole_wave = icmp ult i32 %id, 64
          %result = select i1 %is_whole_wave, i32 %sum, i32 0",
        each(&|n| format!("%c{n} = phi <16 x float> [zeroinitializer, %entry], [%d{n}, %loop]\n")),
        each(&|n| format!(
            "%d{n} = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float 1.0, float {n}.0, <16 x float> %c{n}, i32 0, i32 0, i32 0)\n"
        )),
        each(&|n| format!(
            "%s{} = call float @llvm.vector.reduce.fadd.v16f32(float %s{n}, <16 x float> %d{n})\n",
            n + 1
        )),
    );
    let module = kernel(&body, "\"amdgpu-flat-work-group-size\"=\"1,128\"");
    check_on(["gfx908", "gfx90a", "gfx942"].map(|cpu| (cpu, "")), &module, |id| {
        if id < 64 { 7 * 2 * 16 * 190 } else { 0 }
    });
}

#[test]
fn lanes_from_odd_places_of_a_vector_are_computed_where_they_lie() {
    let body = "%first = insertelement <4 x i32> poison, i32 %id, i32 0
          %ids = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
          %sums = add <4 x i32> %ids, <i32 1, i32 2, i32 3, i32 4>
          %floats = uitofp <4 x i32> %sums to <4 x float>
          %squares = fmul <4 x float> %floats, %floats
          %middle = shufflevector <4 x float> %squares, <4 x float> poison, <2 x i32> <i32 1, i32 2>
          %outer = shufflevector <4 x float> %squares, <4 x float> poison, <2 x i32> <i32 3, i32 0>
          %negated = fneg <2 x float> %outer
          %mixed = call <2 x float> @llvm.fma.v2f32(<2 x float> %middle, <2 x float> <float 5.0, float 9.0>, <2 x float> %negated)
          %whole = fptoui <2 x float> %mixed to <2 x i32>
          %result = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %whole)";
    check(&kernel(body, ""), |id| {
        let square = |step: u32| (id + step).pow(2);
        (5 * square(2) - square(4)) ^ (9 * square(3) - square(1))
    });
}

#[test]
fn a_vector_may_have_more_bytes_than_a_vector_can_have_lanes() {
    let body = "%room = alloca [1040 x i32], align 4, addrspace(5)
          %odd = getelementptr i8, ptr addrspace(5) %room, i32 %seven
          %first = insertelement <1030 x i32> zeroinitializer, i32 %id, i32 1027
          %both = insertelement <1030 x i32> %first, i32 287454020, i32 2
          store volatile <1030 x i32> %both, ptr addrspace(5) %odd, align 1
          %back = load volatile <1030 x i32>, ptr addrspace(5) %odd, align 1
          %late = extractelement <1030 x i32> %back, i32 1027
          %early = extractelement <1030 x i32> %back, i32 2
          %result = add i32 %late, %early";
    check_on([("gfx803", "")], &kernel(body, ""), |id| id + 0x1122_3344);
}

#[test]
fn a_load_that_moves_before_a_barrier_is_waited_for_where_the_chip_cannot_replay_it_there() {
    let module = "define amdgpu_kernel void @k(ptr addrspace(1) %table, float %x) {
        entry:
          %is_negative = fcmp olt float %x, 0.0
          br label %loop
        loop:
          %round = phi i32 [ 0, %loop ], [ 0, %entry ]
          fence release
          call void @llvm.amdgcn.s.barrier()
          %float = select i1 %is_negative, float 1.0, float 0.0
          %bits = bitcast float %float to i32
          %index = or i32 %round, %bits
          %wide = zext i32 %index to i64
          %place = getelementptr i32, ptr addrspace(1) %table, i64 %wide
          %word = load i32, ptr addrspace(1) %place
          %old = atomicrmw xor ptr addrspace(3) null, i32 %word monotonic
          br label %loop
        }";
    let target = Target::new("gfx908").unwrap();
    let options = Options::new().emit(Emit::Assembly);
    let output = Compiler::new().compile(&Source::new("k.ll", module), &target, &options).unwrap();
    let listing = String::from_utf8(output.into_bytes()).unwrap();
    let (before, _) = listing.split_once("s_barrier").unwrap();
    assert!(before.rfind("vmcnt(0)") >= before.rfind("global_load"), "{listing}");
}
