//! The build options, the macros that announce extensions, and the math that options and suffixes change.

use wavesmith::Launch;

use crate::{bytes_of, compile, floats, try_compile};

#[test]
fn every_option_of_the_specification_is_taken() {
    let options = "-DA -DB=1 -I. -cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt
        -cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros
        -cl-no-signed-zeroes -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math -w -Werror -cl-std=CL1.1
        -cl-std=cl2.0 -cl-kernel-arg-info -g -create-library -enable-link-options";
    for option in options.split_whitespace() {
        assert!(try_compile("k.cl", "kernel void k() {}", "gfx1100", &[option]).is_ok(), "{option}");
    }
    let error = try_compile("k.cl", "", "gfx1100", &["-cl-std=CLC++"]).unwrap_err().to_string();
    assert!(error.contains("C++ for OpenCL"), "{error}");
}

#[test]
fn macros_say_what_the_chip_and_the_version_have() {
    for (chip, version, holds) in [
        (
            "gfx1100",
            "1.1",
            "__OPENCL_C_VERSION__ == 110 && __IMAGE_SUPPORT__ && cl_amd_media_ops2 && !cl_khr_subgroups",
        ),
        (
            "gfx1100",
            "3.0",
            "__opencl_c_images && cl_khr_subgroup_shuffle && !__opencl_c_pipes && !__opencl_c_device_enqueue",
        ),
        (
            "gfx942",
            "2.0",
            "!__IMAGE_SUPPORT__ && !__opencl_c_images && !cl_khr_3d_image_writes && cl_khr_subgroup_ballot",
        ),
    ] {
        let text = format!("#if !({holds})\n#error\n#endif");
        assert!(try_compile("k.cl", &text, chip, &[&format!("-cl-std=CL{version}")]).is_ok(), "{holds}");
    }
}

/// The values of an expression of `x` for each operand, and the instructions that they took.
fn evaluate(name: &str, expression: &str, flags: &[&str], operands: &[f32]) -> (Vec<f32>, u64) {
    let head =
        if name.ends_with(".cl") { "kernel void k(global float *p)" } else { "__global__ void k(float *p)" };
    let text =
        format!("{head} {{ p += __builtin_amdgcn_workitem_id_x(); float x = *p; *p = {expression}; }}");
    let code = compile(name, &text, "gfx1100", flags);
    let mut data = bytes_of(operands.iter().copied());
    let report = Launch::new().block([operands.len() as u32, 1, 1]).buffer(&mut data).run(&code).unwrap();
    (floats(&data), report.instructions())
}

#[test]
fn relaxed_math_is_shorter_and_close() {
    let operands = [0.3, 0.7, 1.0, 2.5, 3.1];
    for expression in
        ["sin(x)", "cos(x)", "tan(x)", "exp(x)", "log(x)", "pow(x, x)", "pow(-x, 3.0f)", "pow(-x, rint(x))"]
    {
        for (name, flag) in [("k.cl", "-cl-fast-relaxed-math"), ("k.hip", "-ffast-math")] {
            let (exact, long) = evaluate(name, expression, &[], &operands);
            let (relaxed, short) = evaluate(name, expression, &[flag], &operands);
            assert!(short < long, "{name} {expression}: {short} instructions against {long}");
            assert!(
                exact.iter().zip(&relaxed).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(1.0)),
                "{expression}: {relaxed:?}"
            );
        }
    }
}

#[test]
fn whole_results_of_powers_and_roots_are_exact() {
    let numbers: Vec<f32> = (1..=200).map(|number| number as f32).collect();
    let cubes: Vec<f32> = numbers.iter().map(|x| x * x * x).collect();
    assert_eq!(evaluate("k.cl", "pow(x, 3.0f)", &[], &numbers).0, cubes);
    assert_eq!(evaluate("k.cl", "cbrt(x)", &[], &cubes).0, numbers);
    assert_eq!(
        evaluate("k.cl", "tgamma(x)", &[], &numbers[..8]).0,
        [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0]
    );
}

#[test]
fn directed_arithmetic_brackets_the_exact_result() {
    let operands = [1.0, 3.0, -0.1, 1e-3, 7e-23, -1e-42, 0.0, 1e5, 2e19, -3e38];
    type Exact = fn(f64) -> f64;
    // Each is exact in `f64`, or too far from a `float` for its rounding to matter.
    let cases: [(&str, &str, Exact); 5] = [
        ("__fadd", "x, x * 0x1p-27f", |x| x + f64::from(x as f32 * 2f32.powi(-27))),
        ("__fmul", "x, x", |x| x * x),
        ("__fdiv", "x, 0.3f", |x| x / f64::from(0.3f32)),
        ("__fsqrt", "fabsf(x)", |x| x.abs().sqrt()),
        ("__fmaf", "x, 0.3f, -x", |x| x * f64::from(0.3f32) - x),
    ];
    for (function, arguments, exact) in cases {
        let rounded =
            |suffix| evaluate("k.hip", &format!("{function}_{suffix}({arguments})"), &[], &operands).0;
        let [down, up, inward] = ["rd", "ru", "rz"].map(rounded);
        for (index, &x) in operands.iter().enumerate() {
            let exact = exact(x.into());
            let nearest = exact as f32;
            let below = if f64::from(nearest) > exact { nearest.next_down() } else { nearest };
            let above = if f64::from(nearest) < exact { nearest.next_up() } else { nearest };
            let wanted = [below, above, if exact < 0.0 { above } else { below }];
            assert_eq!([down[index], up[index], inward[index]], wanted, "{function} of {x}");
        }
    }
    let step = "(__dadd_ru(x, 1e-300) - __dadd_rd(x, 1e-300)) * 0x1p52 + (__fma_rz(x, x, -1e-300) < x * x) + signbit(__dsub_rd(x, x))";
    assert_eq!(evaluate("k.hip", step, &[], &[1.0, 2.0]).0, [3.0, 4.0]);
}
