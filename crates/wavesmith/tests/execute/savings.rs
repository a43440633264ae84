//! Work that the compiler saves: each test looks for the cheaper form, and checks the values on every chip.

use crate::{LANES, assembly, check, kernel};

/// The text from the first label of a loop to its backward branch.
fn loop_body(listing: &str) -> &str {
    let labels =
        listing.lines().filter_map(|line| line.strip_suffix(':').filter(|name| name.starts_with(".L")));
    let mut loops = labels
        .filter_map(|name| listing.split_once(&format!("{name}:"))?.1.split_once(&format!(" {name}\n")));
    loops.next().expect("there is a loop").0
}

#[test]
fn a_double_rounds_to_a_half_once() {
    // Just above and just below a tie, by less than a float can hold.
    let body = "%wide = zext i32 %id to i64
          %ulps = sub i64 %wide, 5
          %bits = add i64 %ulps, 4607184617823272960
          %double = bitcast i64 %bits to double
          %half = fptrunc double %double to half
          %short = bitcast half %half to i16
          %result = zext i16 %short to i32";
    let module = kernel(body, "");
    assert_eq!(assembly(&module, "gfx1100").matches("_f64").count(), 1);
    check(&module, |id| 0x3c00 + u32::from(id > 5));
}

#[test]
fn the_second_half_of_a_pair_is_rounded_in_place() {
    for high in
        ["fadd float %x, 1024.0", "call contract float @llvm.fma.f32(float %x, float %unit, float 1024.0)"]
    {
        let body = format!(
            "%x = uitofp i32 %id to float
          %count = sub i32 %seven, 6
          %unit = uitofp i32 %count to float
          %low = fadd float %x, 1536.0
          %high = {high}
          %a = fptrunc float %low to half
          %b = fptrunc float %high to half
          %one = insertelement <2 x half> poison, half %a, i32 0
          %pair = insertelement <2 x half> %one, half %b, i32 1
          %result = bitcast <2 x half> %pair to i32"
        );
        let module = kernel(&body, "");
        assert!(!assembly(&module, "gfx1100").contains("v_perm_b32"));
        check(&module, |id| (0x6400 + id) << 16 | (0x6600 + id));
    }
}

#[test]
fn bytes_and_halves_are_read_in_place() {
    let body = "%a = mul i32 %id, 123456789
          %b = mul i32 %id, -987654321
          %bytes = bitcast i32 %a to <4 x i8>
          %byte = extractelement <4 x i8> %bytes, i32 1
          %x = sext i8 %byte to i32
          %y = ashr i32 %b, 16
          %product = mul i32 %x, %y
          %shifted = lshr i32 %b, 8
          %z = and i32 %shifted, 255
          %result = sub i32 %product, %z";
    let module = kernel(body, "");
    assert_eq!(assembly(&module, "gfx942").matches("_sdwa").count(), 2);
    check(&module, |id| {
        let a = id.wrapping_mul(123_456_789);
        let b = (id as i32).wrapping_mul(-987_654_321);
        (i32::from((a >> 8) as i8) * (b >> 16) - (b >> 8 & 255)) as u32
    });
}

#[test]
fn a_choice_of_bits_is_one_instruction() {
    for choice in [
        "%differ = xor i32 %a, %b \n %some = and i32 %differ, %id \n %result = xor i32 %some, %b",
        "%rest = xor i32 %id, -1 \n %x = and i32 %id, %a \n %y = and i32 %b, %rest \n %result = or i32 %y, %x",
    ] {
        let module =
            kernel(&format!("%a = mul i32 %id, 77 \n %b = load i32, ptr addrspace(1) %mine \n {choice}"), "");
        assert!(assembly(&module, "gfx1100").contains("v_bfi_b32"));
        check(&module, |id| id & (id * 77) | !id & (1000 + id));
    }
}

#[test]
fn a_uniform_address_advances_with_its_loop() {
    let body = "br label %loop
        loop:
          %i = phi i32 [%seven, %entry], [%next, %loop]
          %sum = phi i32 [%id, %entry], [%total, %loop]
          %after = add nsw i32 %i, 3
          %index = sext i32 %after to i64
          %at = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %index
          %value = load i32, ptr addrspace(1) %at
          %total = add i32 %sum, %value
          %next = add nsw i32 %i, -2
          %more = icmp sgt i32 %value, 1002
          br i1 %more, label %loop, label %done
        done:
          call void @llvm.amdgcn.s.barrier()
          %result = add i32 %total, 0";
    let module = kernel(body, "");
    let listing = assembly(&module, "gfx1100");
    assert!(!loop_body(&listing).contains("s_lshl"), "{listing}");
    check(&module, |id| id + 1010 + 1008 + 1006 + 1004 + 1002);
}

#[test]
fn a_store_waits_for_the_end_of_its_loop_unless_something_may_read_it() {
    let kernel_with = |read: &str| {
        let body = format!(
            "br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %old = load i32, ptr addrspace(1) %mine
          %new = add i32 %old, %i
          store i32 %new, ptr addrspace(1) %mine
          {read}
          %more = icmp ult i32 %i, %id
          br i1 %more, label %loop, label %done
        done:
          %zero = sub i32 %seven, 7
          %same = getelementptr i32, ptr addrspace(1) %mine, i32 %zero
          %result = load i32, ptr addrspace(1) %same"
        );
        kernel(&body, "")
    };
    let unread = kernel_with("%next = add i32 %i, 1");
    let read = kernel_with(
        "%none = sub i32 %seven, 7
          %alias = getelementptr i32, ptr addrspace(1) %mine, i32 %none
          %seen = load i32, ptr addrspace(1) %alias
          %error = sub i32 %seen, %new
          %step = add i32 %error, 1
          %next = add i32 %i, %step",
    );
    for (module, stays) in [(unread, false), (read, true)] {
        assert_eq!(loop_body(&assembly(&module, "gfx1100")).contains("global_store"), stays);
        check(&module, |id| 1000 + id + id * (id + 1) / 2);
    }
}

#[test]
fn values_that_only_shrink_keep_their_range() {
    let body = "%first = and i32 %id, 255
          %loaded = load i32, ptr addrspace(1) %mine
          %low = and i32 %loaded, 127
          %second = or i32 %low, 1
          br label %loop
        loop:
          %a = phi i32 [%first, %entry], [%b, %loop]
          %b = phi i32 [%second, %entry], [%rest, %loop]
          %rest = srem i32 %a, %b
          %more = icmp ne i32 %rest, 0
          br i1 %more, label %loop, label %done
        done:
          %result = add i32 %b, 0";
    let module = kernel(body, "");
    assert!(!assembly(&module, "gfx1100").contains("v_mul_hi"));
    check(&module, |id| {
        (1..=LANES.max(127)).rfind(|d| id % d == 0 && ((1000 + id) & 127 | 1) % d == 0).unwrap()
    });
}

#[test]
fn a_parameter_takes_the_space_that_every_caller_passes() {
    let module = |other: &str| {
        let body = format!(
            "%slot = alloca i32, addrspace(5)
          store i32 5, ptr addrspace(5) %slot
          %private = addrspacecast ptr addrspace(5) %slot to ptr
          %global = addrspacecast ptr addrspace(1) %mine to ptr
          %a = call i32 @read(ptr %global, i32 2)
          %b = call i32 @read(ptr {other}, i32 0)
          %result = add i32 %a, %b"
        );
        kernel(&body, "")
            + "define internal i32 @read(ptr %p, i32 %depth) noinline {
          %is_last = icmp eq i32 %depth, 0
          br i1 %is_last, label %load, label %again
        load:
          %value = load i32, ptr %p
          ret i32 %value
        again:
          %less = sub i32 %depth, 1
          %inner = call i32 @read(ptr %p, i32 %less)
          %more = xor i32 %inner, %depth
          ret i32 %more
        }"
    };
    assert!(!assembly(&module("%global"), "gfx1100").contains("flat_load"));
    check(&module("%global"), |id| ((1000 + id) ^ 3) + 1000 + id);
    check(&module("%private"), |id| ((1000 + id) ^ 3) + 5);
}
