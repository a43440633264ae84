//! The corners of the calling convention.

use crate::{check, kernel};

#[test]
fn a_result_too_large_for_registers_comes_back_through_memory() {
    let callee = "define <40 x i32> @wide(i32 %x) noinline {
          %first = insertelement <40 x i32> splat (i32 5), i32 %x, i32 0
          %square = mul i32 %x, %x
          %both = insertelement <40 x i32> %first, i32 %square, i32 39
          ret <40 x i32> %both
        }";
    let body = "%all = call <40 x i32> @wide(i32 %id)
          %result = call i32 @llvm.vector.reduce.add.v40i32(<40 x i32> %all)";
    check(&(kernel(body, "") + callee), |id| id + 38 * 5 + id * id);
}

#[test]
fn an_indirect_call_passes_arguments_in_sgprs_and_by_value() {
    let callee = |name: &str, op: &str| {
        format!(
            "define i32 @{name}(i32 inreg %uniform, ptr addrspace(5) byval([2 x i32]) %pair) {{
              %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
              %x = load i32, ptr addrspace(5) %second
              store volatile i32 0, ptr addrspace(5) %second
              %y = {op} i32 %x, %uniform
              ret i32 %y
            }}\n"
        )
    };
    let body = "%pair = alloca [2 x i32], addrspace(5)
          %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
          store i32 %id, ptr addrspace(5) %second
          %odd = trunc i32 %id to i1
          %callee = select i1 %odd, ptr @times, ptr @plus
          %y = call i32 %callee(i32 inreg %seven, ptr addrspace(5) byval([2 x i32]) %pair)
          %kept = load volatile i32, ptr addrspace(5) %second
          %result = add i32 %y, %kept";
    let module = kernel(body, "") + &callee("times", "mul") + &callee("plus", "add");
    check(&module, |id| id + if id % 2 == 1 { id * 7 } else { id + 7 });
}

#[test]
fn a_variable_goes_to_a_call_beside_a_choice_between_others() {
    let body = "%passed = alloca i32, addrspace(5)
          %a = alloca i32, addrspace(5)
          %b = alloca i32, addrspace(5)
          store i32 %id, ptr addrspace(5) %passed
          store i32 100, ptr addrspace(5) %a
          store i32 200, ptr addrspace(5) %b
          call void @double(ptr addrspace(5) %passed)
          %odd = trunc i32 %id to i1
          %chosen = select i1 %odd, ptr addrspace(5) %a, ptr addrspace(5) %b
          %x = load i32, ptr addrspace(5) %chosen
          %y = load i32, ptr addrspace(5) %passed
          %result = add i32 %x, %y";
    let double = "define void @double(ptr addrspace(5) %p) noinline {
          %old = load i32, ptr addrspace(5) %p
          %new = shl i32 %old, 1
          store i32 %new, ptr addrspace(5) %p
          ret void
        }";
    check(&(kernel(body, "") + double), |id| 2 * id + if id % 2 == 1 { 100 } else { 200 });
}
