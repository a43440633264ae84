//! gfx1250's VGPRs from 256 on.

use super::{assembly, check_on, kernel};

const SMALL_GROUPS: &str = r#""amdgpu-flat-work-group-size"="1,128""#;
const TARGETS: [(&str, &str); 2] = [("gfx1250", ""), ("gfx1251", "")];

/// A kernel that keeps `count` values alive around `middle`, and then mixes them into its `%start`.
fn crowded(count: u32, middle: &str, attributes: &str) -> String {
    let loads = (0..count).map(|index| {
        format!(
            "%v{index} = load volatile i32, ptr addrspace(1) %mine
             store volatile i32 {index}, ptr addrspace(1) %mine\n"
        )
    });
    let sums = (0..count).rev().map(|index| {
        format!("%t{index} = mul i32 %s{}, 3\n %s{index} = xor i32 %t{index}, %v{index}\n", index + 1)
    });
    let body = format!(
        "{} {middle}
         store volatile i32 %start, ptr addrspace(1) %mine
         %s{count} = load volatile i32, ptr addrspace(1) %mine
         {} %result = add i32 %s0, 0",
        loads.collect::<String>(),
        sums.collect::<String>()
    );
    kernel(&body, attributes)
}

fn mixed(count: u32, start: u32, id: u32) -> u32 {
    (0..count - 1).rev().chain([1000 + id]).fold(start, |sum, value| sum.wrapping_mul(3) ^ value)
}

#[test]
fn they_take_the_place_of_spills() {
    let module = crowded(900, "%start = add i32 %id, %seven", SMALL_GROUPS);
    let text = assembly(&module, "gfx1250");
    assert!(text.contains("s_set_vgpr_msb") && !text.contains("scratch_store"));
    check_on(TARGETS, &module, |id| mixed(900, id + 7, id));
}

#[test]
fn what_exceeds_them_is_spilled() {
    let module = crowded(1100, "%start = add i32 %id, %seven", SMALL_GROUPS);
    assert!(assembly(&module, "gfx1250").contains("scratch_store"));
    check_on(TARGETS, &module, |id| mixed(1100, id + 7, id));
}

#[test]
fn their_values_outlast_calls_and_divergent_branches() {
    let middle = "%odd = trunc i32 %id to i1
          br i1 %odd, label %call, label %join
        call:
          %square = call i32 @square(i32 %id)
          br label %join
        join:
          %start = phi i32 [%seven, %entry], [%square, %call]";
    let square = "define i32 @square(i32 %x) noinline {\n %y = mul i32 %x, %x\n ret i32 %y\n }";
    let module = crowded(400, middle, SMALL_GROUPS) + square;
    check_on(TARGETS, &module, |id| mixed(400, if id % 2 == 1 { id * id } else { 7 }, id));
}

#[test]
fn inline_assembly_gets_registers_that_it_can_name() {
    let middle = r#"%start = call i32 asm sideeffect "v_add_nc_u32 $0, 5, $1", "=v,v"(i32 %id)"#;
    check_on(TARGETS, &crowded(400, middle, SMALL_GROUPS), |id| mixed(400, id + 5, id));
}
