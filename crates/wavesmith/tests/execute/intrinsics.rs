//! Intrinsics that have no instruction of their own, and become shuffles, branches, loops or plainer operations.

use wavesmith::{Compiler, Emit, Options, Source, Target};

use super::{LANES, TARGETS, check, check_on, kernel};

/// Four elements whose bytes are distinct, and a mask that is the low bits of `%id`.
const VECTORS: &str = "%low = trunc i32 %id to i4
    %mask = bitcast i4 %low to <4 x i1>
    %word = add i32 %id, 1077944320
    %a = bitcast i32 %word to <4 x i8>
    %b = xor <4 x i8> %a, splat (i8 -128)";

fn a_of(id: u32) -> [u8; 4] {
    (id + 0x4040_2000).to_le_bytes()
}

fn b_of(id: u32) -> [u8; 4] {
    a_of(id).map(|byte| byte ^ 0x80)
}

fn memory_of(id: u32) -> [u8; 4] {
    (1000 + id).to_le_bytes()
}

fn picked(id: u32) -> impl Iterator<Item = usize> {
    (0..4).filter(move |at| id >> at & 1 == 1)
}

/// `body` makes the vector `%r`.
#[track_caller]
fn check_bytes(body: &str, expected: impl Fn(u32) -> [u8; 4]) {
    let body = format!("{VECTORS}\n{body}\n%result = bitcast <4 x i8> %r to i32");
    check(&kernel(&body, ""), |id| u32::from_le_bytes(expected(id)));
}

/// `into`, with the element at the first of each pair replaced by that of `from` at the second.
fn moved(mut into: [u8; 4], from: [u8; 4], pairs: impl Iterator<Item = (usize, usize)>) -> [u8; 4] {
    pairs.for_each(|(to, at)| into[to] = from[at]);
    into
}

const BACKWARDS: &str =
    "%each = getelementptr i8, ptr addrspace(1) %mine, <4 x i32> <i32 3, i32 2, i32 1, i32 0>";

#[test]
fn masked_loads_read_the_picked_elements_in_the_old_form_and_the_new() {
    let load = |name: &str, place: &str| {
        format!("{BACKWARDS}\n%r = call <4 x i8> @llvm.masked.{name}({place}, <4 x i1> %mask, <4 x i8> %a)")
    };
    for place in ["ptr addrspace(1) %mine, i32 4", "ptr addrspace(1) align 4 %mine"] {
        check_bytes(&load("load.v4i8.p1", place), |id| {
            moved(a_of(id), memory_of(id), picked(id).map(|at| (at, at)))
        });
    }
    check_bytes(&load("gather.v4i8.v4p1", "<4 x ptr addrspace(1)> %each"), |id| {
        moved(a_of(id), memory_of(id), picked(id).map(|at| (at, 3 - at)))
    });
    check_bytes(&load("expandload.v4i8", "ptr addrspace(1) %mine"), |id| {
        moved(a_of(id), memory_of(id), picked(id).zip(0..))
    });
}

#[test]
fn masked_stores_leave_the_other_elements_alone() {
    let store = |name: &str, place: &str| {
        format!(
            "{BACKWARDS}
            call void @llvm.masked.{name}(<4 x i8> %a, {place}, <4 x i1> %mask)
            %r = load <4 x i8>, ptr addrspace(1) %mine"
        )
    };
    check_bytes(&store("store.v4i8.p1", "ptr addrspace(1) align 4 %mine"), |id| {
        moved(memory_of(id), a_of(id), picked(id).map(|at| (at, at)))
    });
    check_bytes(&store("scatter.v4i8.v4p1", "<4 x ptr addrspace(1)> %each, i32 0"), |id| {
        moved(memory_of(id), a_of(id), picked(id).map(|at| (3 - at, at)))
    });
    check_bytes(&store("compressstore.v4i8", "ptr addrspace(1) %mine"), |id| {
        moved(memory_of(id), a_of(id), (0..).zip(picked(id)))
    });
}

#[test]
fn a_masked_load_in_a_loop_stops_at_the_end_of_its_buffer_and_keeps_the_phis() {
    let body = "br label %loop
        loop:
          %at = phi i32 [%id, %entry], [%next, %loop]
          %sum = phi i32 [0, %entry], [%result, %loop]
          %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %at, i32 80)
          %from = getelementptr i32, ptr addrspace(4) @table, i32 %at
          %some = call <4 x i32> @llvm.masked.load.v4i32.p4(ptr addrspace(4) align 4 %from, <4 x i1> %mask, <4 x i32> zeroinitializer)
          %part = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %some)
          %result = add i32 %sum, %part
          %next = add i32 %at, 4
          %more = icmp ult i32 %next, 80
          br i1 %more, label %loop, label %done
        done:";
    let entries: Vec<String> = (0..90).map(|at| format!("i32 {}", at * at)).collect();
    let table = format!("@table = addrspace(4) constant [90 x i32] [{}]\n", entries.join(", "));
    check(&(table + &kernel(body, "")), |id| (id..LANES).map(|at| at * at).sum());
}

#[test]
fn an_alloca_after_a_masked_load_keeps_its_fixed_place() {
    let body = "%odd = trunc i32 %id to i1
        %got = call i32 @llvm.masked.load(ptr addrspace(1) align 4 %mine, i1 %odd, i32 5)
        %slot = alloca i32, addrspace(5)
        store volatile i32 %got, ptr addrspace(5) %slot
        %result = load volatile i32, ptr addrspace(5) %slot";
    let module = kernel(body, "");
    check(&module, |id| if id % 2 == 1 { 1000 + id } else { 5 });
    let target = Target::new("gfx1100").unwrap();
    let options = Options::new().emit(Emit::Assembly);
    let listing = Compiler::new().compile(&Source::new("k.ll", &module), &target, &options).unwrap();
    assert!(String::from_utf8_lossy(listing.bytes()).contains(".amdhsa_uses_dynamic_stack 0"));
}

#[test]
fn a_pattern_is_stored_as_often_as_it_is_asked_for() {
    let body = "%count = urem i32 %id, 3
        call void @llvm.experimental.memset.pattern.p1.i16.i32(ptr addrspace(1) align 4 %mine, i16 513, i32 %count, i1 false)
        %result = load i32, ptr addrspace(1) %mine";
    check(&kernel(body, ""), |id| [1000 + id, 513, 513 * 0x1_0001][id as usize % 3]);
}

#[test]
fn a_relative_table_gives_an_address_from_its_own() {
    let body = "store i32 %id, ptr addrspace(1) %mine
        %table = addrspacecast ptr addrspace(1) %out to ptr
        %offset = mul i32 %id, 4
        %found = call ptr @llvm.load.relative.i32(ptr %table, i32 %offset)
        %base = ptrtoint ptr %table to i32
        %end = ptrtoint ptr %found to i32
        %result = sub i32 %end, %base";
    check(&kernel(body, ""), |id| id);
}

#[test]
fn elements_are_rearranged() {
    let both = "<4 x i8> %a, <4 x i8> %b";
    // The places in `%a` and then `%b` that the result's elements come from.
    for (body, places) in [
        ("%r = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %a)".into(), [3, 2, 1, 0]),
        (format!("%r = call <4 x i8> @llvm.experimental.vector.splice.v4i8({both}, i32 -1)"), [3, 4, 5, 6]),
        (format!("%r = call <4 x i8> @llvm.vector.splice.left.v4i8({both}, i32 1)"), [1, 2, 3, 4]),
        (format!("%r = call <4 x i8> @llvm.vector.splice.right.v4i8({both}, i32 2)"), [2, 3, 4, 5]),
        (
            "%part = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> %b, i64 0)
            %r = call <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8> %a, <2 x i8> %part, i64 2)"
                .into(),
            [0, 1, 4, 5],
        ),
        (
            format!(
                "%all = call <8 x i8> @llvm.vector.interleave2.v8i8({both})
                %parts = call {{ <2 x i8>, <2 x i8>, <2 x i8>, <2 x i8> }} @llvm.vector.deinterleave4.v8i8(<8 x i8> %all)
                %first = extractvalue {{ <2 x i8>, <2 x i8>, <2 x i8>, <2 x i8> }} %parts, 0
                %last = extractvalue {{ <2 x i8>, <2 x i8>, <2 x i8>, <2 x i8> }} %parts, 3
                %r = shufflevector <2 x i8> %first, <2 x i8> %last, <4 x i32> <i32 0, i32 1, i32 2, i32 3>"
            ),
            [0, 2, 5, 7],
        ),
    ] {
        check_bytes(&body, |id| places.map(|at: usize| [a_of(id), b_of(id)][at / 4][at % 4]));
    }
    check_bytes(
        "%r = call <4 x i8> @llvm.vector.compress.v4i8(<4 x i8> %a, <4 x i1> %mask, <4 x i8> %b)",
        |id| moved(b_of(id), a_of(id), (0..).zip(picked(id))),
    );
}

#[test]
fn a_partial_reduction_keeps_the_total() {
    let body = "%steps = call <8 x i32> @llvm.stepvector.v8i32()
        %start = insertelement <2 x i32> splat (i32 100), i32 %id, i32 1
        %pair = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v8i32(<2 x i32> %start, <8 x i32> %steps)
        %result = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %pair)";
    check(&kernel(body, ""), |id| 128 + id);
}

#[test]
fn fixed_point_rounds_down_and_saturates() {
    for name in ["smul", "umul", "sdiv", "udiv"] {
        let operand =
            |bits: u32| if name.starts_with('s') { i64::from(bits as i16) } else { i64::from(bits as u16) };
        let (least, greatest) = if name.starts_with('s') { (-0x8000, 0x7fff) } else { (0, 0xffff) };
        let body = format!(
            "%narrow = trunc i32 %id to i16
            %a = mul i16 %narrow, 821
            %even = mul i16 %narrow, -14
            %b = add i16 %even, 501
            %fixed = call i16 @llvm.{name}.fix.sat.i16(i16 %a, i16 %b, i32 7)
            %result = zext i16 %fixed to i32"
        );
        check(&kernel(&body, ""), |id| {
            let a = operand(id * 821);
            let b = operand(501u32.wrapping_sub(id * 14));
            let exact = if name.ends_with("mul") {
                (a * b) >> 7
            } else {
                ((a << 7) as f64 / b as f64).floor() as i64
            };
            u32::from(exact.clamp(least, greatest) as u16)
        });
    }
    let body = "%result = call i32 @llvm.umul.fix.i32(i32 %id, i32 -1073741824, i32 32)";
    check(&kernel(body, ""), |id| id * 3 / 4);
}

#[test]
fn wide_and_float_reductions_see_only_the_active_lanes() {
    // Lanes 1 to 6 hold their number less three, which the wide ones have in their upper half.
    let wide = (
        "i64",
        "%s = sext i32 %n to i64\n%x = shl i64 %s, 32",
        "%h = lshr i64 %y, 32\n%z = trunc i64 %h to i32",
    );
    let float = ("float", "%x = sitofp i32 %n to float", "%z = fptosi float %y to i32");
    let integers = [
        ("add", 3),
        ("sub", -3),
        ("min", -2),
        ("max", 3),
        ("umin", 0),
        ("umax", -1),
        ("and", 0),
        ("or", -1),
        ("xor", 1),
    ];
    let floats = [("fadd", 3), ("fsub", -3), ("fmin", -2), ("fmax", 3)];
    for ((ty, before, after), cases) in [(wide, &integers[..]), (float, &floats[..])] {
        for &(name, total) in cases {
            let body = format!(
                "%less = sub i32 %id, 1
                  %few = icmp ult i32 %less, 6
                  br i1 %few, label %reduce, label %join
                reduce:
                  %n = sub i32 %id, 3
                  {before}
                  %y = call {ty} @llvm.amdgcn.wave.reduce.{name}({ty} %x, i32 0)
                  {after}
                  br label %join
                join:
                  %result = phi i32 [%z, %reduce], [%id, %entry]"
            );
            check(&kernel(&body, ""), |id| if (1..7).contains(&id) { total as u32 } else { id });
        }
    }
}

#[test]
fn a_shuffle_reads_the_lane_that_it_names() {
    let body = "%size = call i32 @llvm.amdgcn.wavefrontsize()
        %lane = urem i32 %id, %size
        %other = xor i32 %lane, 13
        %result = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %id, i32 %other)";
    let targets = TARGETS.into_iter().filter(|target| target.0 != "gfx700" && target.1.is_empty());
    check_on(targets, &kernel(body, ""), |id| id ^ 13);
}

#[test]
fn an_inverse_ballot_takes_a_mask_of_either_width() {
    for ty in ["i32", "i64"] {
        let body = format!(
            "%mask = zext i16 21 to {ty}
            %wide = zext i32 %seven to i64
            %bits = xor {ty} %mask, {}
            %is_set = call i1 @llvm.amdgcn.inverse.ballot.{ty}({ty} %bits)
            %is_first = icmp ult i32 %id, 32
            %both = and i1 %is_set, %is_first
            %result = zext i1 %both to i32",
            if ty == "i64" { "%wide" } else { "%seven" }
        );
        check(&kernel(&body, ""), |id| (21u32 ^ 7).checked_shr(id).unwrap_or(0) & 1);
    }
}

#[test]
fn constrained_operations_are_the_plain_ones_when_they_round_to_nearest() {
    let body = r#"%x = call float @llvm.experimental.constrained.uitofp.f32.i32(i32 %id, metadata !"round.tonearest", metadata !"fpexcept.strict")
        %third = call float @llvm.experimental.constrained.fdiv.f32(float %x, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
        %up = call float @llvm.experimental.constrained.ceil.f32(float %third, metadata !"fpexcept.strict")
        %whole = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %up, metadata !"fpexcept.strict")
        %nearest = call i32 @llvm.experimental.constrained.lround.i32.f32(float %third, metadata !"fpexcept.strict")
        %is_small = call i1 @llvm.experimental.constrained.fcmp.f32(float %x, float 40.0, metadata !"olt", metadata !"fpexcept.strict")
        %result = select i1 %is_small, i32 %whole, i32 %nearest"#;
    check(&kernel(body, ""), |id| if id < 40 { id.div_ceil(3) } else { (id + 1) / 3 });
}
