//! Code that runs with other lanes than control flow has active, and intrinsics that steer lanes.

use super::{check, kernel};

/// Reads `value` in the lane whose number differs in the lowest bit.
fn from_neighbour(value: &str) -> String {
    format!("call i32 @llvm.amdgcn.mov.dpp.i32(i32 {value}, i32 177, i32 15, i32 15, i1 true)")
}

/// Odd lanes run `odd`, which ends in block `last` with `%special`, while even lanes wait with a value.
fn on_odd_lanes(before: &str, odd: &str, last: &str) -> String {
    format!(
        "%old = load i32, ptr addrspace(1) %mine
          %kept = mul i32 %old, 3
          {before}
          %is_odd = trunc i32 %id to i1
          br i1 %is_odd, label %odd, label %done
        odd:
          {odd}
          br label %done
        done:
          %result = phi i32 [%kept, %entry], [%special, %{last}]"
    )
}

fn odd_or_kept(special: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
    move |id| if id % 2 == 1 { special(id) } else { 3 * (1000 + id) }
}

#[test]
fn a_strict_mode_reaches_back_into_earlier_blocks() {
    for mode in ["wwm", "wqm"] {
        let odd = format!(
            "%more = add i32 %triple, 1
            %other = {}
            %special = call i32 @llvm.amdgcn.strict.{mode}.i32(i32 %other)",
            from_neighbour("%more")
        );
        let before = "%triple = mul i32 %id, 3\nstore volatile i32 %triple, ptr addrspace(1) %mine";
        check(&kernel(&on_odd_lanes(before, &odd, "odd"), ""), odd_or_kept(|id| (id - 1) * 3 + 1));
    }
}

#[test]
fn a_loop_carries_a_value_of_the_whole_wave() {
    let odd = format!(
        "%start = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 5)
          br label %loop
        loop:
          %round = phi i32 [0, %odd], [%next, %loop]
          %sum = phi i32 [%start, %odd], [%more, %loop]
          %other = {}
          %more = add i32 %sum, %other
          %next = add i32 %round, 1
          %again = icmp ult i32 %next, %seven
          br i1 %again, label %loop, label %after
        after:
          %special = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %more)",
        from_neighbour("%sum")
    );
    check(&kernel(&on_odd_lanes("", &odd, "after"), ""), odd_or_kept(|id| (id + 5) << 6));
}

#[test]
fn lanes_that_have_left_a_loop_keep_what_the_whole_wave_goes_on_computing() {
    let body = format!(
        "br label %loop
        loop:
          %round = phi i32 [0, %entry], [%next, %loop]
          %next = add i32 %round, 1
          %own = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 0)
          %scaled = mul i32 %own, %next
          %other = {}
          %seen = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %other)
          %limit = and i32 %id, 3
          %again = icmp ule i32 %next, %limit
          br i1 %again, label %loop, label %after
        after:
          %high = shl i32 %seen, 16
          %result = or i32 %high, %scaled",
        from_neighbour("%scaled")
    );
    // An odd lane's neighbour has left a round earlier.
    check(&kernel(&body, ""), |id| {
        (id * (id % 4 + 1)) | if id % 2 == 0 { ((id + 1) * (id % 4 + 1)) << 16 } else { 0 }
    });
}

#[test]
fn a_function_that_uses_the_whole_wave_keeps_its_callers_other_lanes() {
    for convention in ["", "amdgpu_gfx"] {
        let mut callee = format!("define {convention} i32 @f(i32 %x) noinline {{\n");
        for index in 0..8 {
            callee += &format!("%v{index} = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 {index})\n");
        }
        callee += "%s0 = add i32 0, 0\n";
        for index in 0..8 {
            let other = from_neighbour(&format!("%v{index}"));
            callee += &format!("%o{index} = {other}\n%s{} = add i32 %s{index}, %o{index}\n", index + 1);
        }
        callee +=
            "%sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %s8)\n%r = add i32 %sum, %x\nret i32 %r\n}\n";
        let odd = format!("%special = call {convention} i32 @f(i32 %id)");
        check(&(kernel(&on_odd_lanes("", &odd, "odd"), "") + &callee), odd_or_kept(|id| id + 28));
    }
}

#[test]
fn a_value_of_the_whole_wave_outlives_a_call() {
    let odd = format!(
        "%all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 9)
        %twice = call i32 @twice(i32 %id)
        %other = {}
        %seen = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %other)
        %special = add i32 %seen, %twice",
        from_neighbour("%all")
    );
    let callee = "define i32 @twice(i32 %x) noinline convergent {\n%r = shl i32 %x, 1\nret i32 %r\n}";
    check(&(kernel(&on_odd_lanes("", &odd, "odd"), "") + callee), odd_or_kept(|id| 9 + 2 * id));
}

#[test]
fn the_whole_wave_makes_a_call() {
    let body = "%all = call i32 @llvm.amdgcn.set.inactive.i32(i32 1, i32 1)
        %count = call i32 @count(i32 %all)
        %lanes = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %count)
        %size = call i32 @llvm.amdgcn.wavefrontsize()
        %missing = sub i32 %size, %lanes
        %result = add i32 %missing, %id";
    let callee = "define i32 @count(i32 %x) noinline convergent {
          %set = icmp eq i32 %x, 1
          %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %set)
          %count = call i64 @llvm.ctpop.i64(i64 %mask)
          %r = trunc i64 %count to i32
          ret i32 %r
        }";
    check(&(kernel(body, "") + callee), |id| id);
}

#[test]
fn spills_fall_between_the_instructions_of_the_whole_wave() {
    const VALUES: u32 = 60;
    let mut before = "%early = load volatile i32, ptr addrspace(1) %mine\n".to_owned();
    let mut odd = "%t0 = add i32 %early, 0\n".to_owned();
    for index in 0..VALUES {
        before += &format!("%l{index} = load volatile i32, ptr addrspace(1) %mine\n");
        odd += &format!(
            "%w{index} = call i32 @llvm.amdgcn.set.inactive.i32(i32 %l{index}, i32 {index})
             %o{index} = {}
             %e{index} = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %o{index})
             %p{index} = add i32 %e{index}, %l{index}
             %t{} = add i32 %t{index}, %p{index}\n",
            from_neighbour(&format!("%w{index}")),
            index + 1
        );
    }
    odd += &format!("%special = add i32 %t{VALUES}, 0");
    let module = kernel(&on_odd_lanes(&before, &odd, "odd"), "\"amdgpu-num-vgpr\"=\"16\"");
    check(&module, odd_or_kept(|id| (VALUES + 1) * (1000 + id) + VALUES * (VALUES - 1) / 2));
}

#[test]
fn a_killed_lane_does_not_come_back_where_the_others_meet() {
    let odd = "br label %loop
        loop:
          %round = phi i32 [0, %odd], [%next, %loop]
          %next = add i32 %round, 1
          %doomed = mul i32 %next, 5
          %stays = icmp ne i32 %doomed, %id
          call void @llvm.amdgcn.kill(i1 %stays)
          %again = icmp ult i32 %next, %seven
          br i1 %again, label %loop, label %after
        after:
          %special = add i32 %next, %id";
    let special = |id: u32| if id.is_multiple_of(5) && id <= 35 { 1000 + id } else { 7 + id };
    check(&kernel(&on_odd_lanes("", odd, "after"), ""), odd_or_kept(special));
}

#[test]
fn control_flow_intrinsics_with_labels_branch_by_themselves() {
    let body = "%is_odd = trunc i32 %id to i1
          %skipped = call i64 @llvm.amdgcn.if(i1 %is_odd, label %flow)
          br label %then
        then:
          %doubled = shl i32 %id, 1
          br label %flow
        flow:
          %first = phi i32 [undef, %entry], [%doubled, %then]
          %done = call i64 @llvm.amdgcn.else(i64 %skipped, label %join)
          br label %loop
        loop:
          %i = phi i32 [0, %flow], [%next, %loop]
          %broken = phi i64 [0, %flow], [%now, %loop]
          %next = add i32 %i, 3
          %enough = icmp ugt i32 %next, %id
          %now = call i64 @llvm.amdgcn.if.break(i1 %enough, i64 %broken)
          call void @llvm.amdgcn.loop(i64 %now, label %loop)
          br label %after
        after:
          call void @llvm.amdgcn.end.cf(i64 %now)
          br label %join
        join:
          %result = phi i32 [%first, %flow], [%next, %after]
          call void @llvm.amdgcn.end.cf(i64 %done)";
    check(&kernel(body, ""), |id| if id % 2 == 1 { 2 * id } else { id / 3 * 3 + 3 });
}

#[test]
fn exec_can_be_read_by_name() {
    let body = "%is_low = icmp ult i32 %id, 5
          br i1 %is_low, label %then, label %join
        then:
          %lanes = call i32 @llvm.read_register.i32(metadata !0)
          br label %join
        join:
          %result = phi i32 [0, %entry], [%lanes, %then]";
    check(&(kernel(body, "") + "!0 = !{!\"exec_lo\"}"), |id| if id < 5 { 31 } else { 0 });
}

#[test]
fn the_environment_holds_the_rounding_that_was_set() {
    let body = "%first = call i32 @llvm.get.rounding()
          %saved = call i64 @llvm.get.fpenv.i64()
          %mixed = add i32 %seven, 3
          call void @llvm.set.rounding(i32 %mixed)
          %second = call i32 @llvm.get.rounding()
          call void @llvm.set.fpenv.i64(i64 %saved)
          %third = call i32 @llvm.get.rounding()
          %both = mul i32 %first, %third
          %hundreds = mul i32 %both, 100
          %result = add i32 %hundreds, %second";
    check(&kernel(body, ""), |_| 110);
}
