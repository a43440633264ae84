//! What LLVM text and bitcode become.

use wavesmith_ir::*;
use wavesmith_llvm_reader::{Reader, SourcePosition};
use wavesmith_support::Loc;

const TEXT: &[u8] = include_bytes!("data/mixed.ll");
const BITCODE: &[u8] = include_bytes!("data/mixed.bc");

fn read(input: impl AsRef<[u8]>) -> Module {
    Reader::default().read(input.as_ref(), Loc(0)).unwrap()
}

fn function<'a>(module: &'a Module, name: &str) -> &'a Function {
    module.functions.iter().find(|function| function.name == name).unwrap()
}

fn find(function: &Function, op: Opcode) -> impl Iterator<Item = &Inst> {
    function.body.insts.iter().filter(move |inst| inst.op == op)
}

fn initial_bytes(definition: &str) -> Vec<u8> {
    match read(format!("@g = global {definition}")).globals.remove(0).init {
        Init::Data { bytes, .. } => bytes,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_comment_ends_at_a_lone_carriage_return() {
    let module = read("; A comment.\rdefine void @f() {\r  ret void ; Another.\r}\r");
    assert!(function(&module, "f").is_defined());
}

/// The usual spelling of each of these lines has a short way through the parser.
const USUAL: &str = "\
define float @f(ptr addrspace(1) %p, i32 %n, <4 x half> %v, half* %old, i16 %a_long_name) {
entry:
  %0 = add nuw nsw i32 %n, -1640531535
  %1 = getelementptr inbounds [4 x float], ptr addrspace(1) %p, i32 %0, i32 1
  %2 = getelementptr inbounds float, ptr addrspace(1) %1, i64 3
  %3 = load float, ptr addrspace(1) %2, align 8, !nontemporal !0
  %4 = shufflevector <4 x half> %v, <4 x half> undef, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %5 = shufflevector <4 x half> %v, <4 x half> %4, <2 x i32> <i32 5, i32 0>
  %6 = extractelement <2 x half> %5, i64 1
  %7 = insertelement <4 x half> poison, half %6, i32 2
  store <4 x half> %7, half* %old
  %a$b = zext i16 %a_long_name to i32
  %a = icmp ult i32 %a$b, %0
  br i1 %a, label %a_long_label, label %end
a_long_label:
  %8 = tail call float @llvm.fma.f32(float %3, float noundef 2.500000e-01, float 0x3FF8000000000000)
  %9 = tail call float @llvm.fma.f32(float %8, float 0.1, float -0.000000e+00)
  %10 = call nnan float @llvm.amdgcn.rcp.f32(float %9)
  br label %end
end:
  %11 = phi float [ %10, %a_long_label ], [ 0.000000e+00, %entry ]
  %12 = phi float [ 16777217.0, %a_long_label ], [ %3, %entry ]
  %13 = phi float [ %3, %entry ], [ %8, %a_long_label ]
  %14 = fmul nsz arcp contract afn float %11, %12
  %15 = fsub nsz arcp contract afn nnan float %14, %13
  %16 = select i1 %a, float %15, float 1.0
  ret float %16
}
!0 = !{i32 1}
";

#[test]
fn any_spacing_gives_the_same_module() {
    let padded = format!("{USUAL}; {}\n", "The short ways need some text after each token. ".repeat(2));
    let expected = read(&padded).to_string();
    for (old, new) in
        [(" ", "\t"), (" ", "  "), (",", " /**/ ,"), ("\n", "\r\n"), ("\n", " ; }\n"), ("\n}", "\n }")]
    {
        assert_eq!(read(padded.replace(old, new)).to_string(), expected, "{new:?}");
    }
}

#[test]
fn a_float_has_the_same_bits_wherever_it_stands() {
    let numbers = [
        "0.1",
        "-0.0",
        "16777217.0",
        "1.000000e-09",
        "6.550400e+04",
        "1.00000005960465",
        "0x7FF4000000000000",
        "0x36A0000000000000",
    ];
    for ty in ["half", "bfloat", "float", "double"] {
        for number in numbers {
            // Near the end of the text, the parser takes no short way.
            let [last, early] = [0, 100].map(|spaces| {
                read(format!("@g = global {ty} {number}{}", " ".repeat(spaces))).globals.remove(0).init
            });
            assert_eq!(last, early, "{ty} {number}");
        }
    }
}

#[test]
fn a_brace_at_the_start_of_a_line_need_not_end_the_function() {
    let module =
        read("define void @f() {\n %a = alloca {\n i32\n}\n ret void }\ndefine void @g() {\n ret void\n}\n");
    assert!(function(&module, "f").is_defined() && function(&module, "g").is_defined());
}

#[test]
fn definitions_may_share_a_line() {
    let module = read(
        "source_filename = \"a\" declare void @g() #0 define void @f() { call void @g() ret void } \
         @a = global i32 1 @b = global ptr @a attributes #0 = { nounwind } !0 = !{} module asm \"s_nop 0\"",
    );
    assert!(function(&module, "f").is_defined());
    assert_eq!(module.globals.len(), 2);
    assert_eq!(module.module_asm, "s_nop 0\n");
}

#[test]
fn text_and_bitcode_give_the_same_kernel() {
    let [text, bitcode] = [TEXT, BITCODE].map(|input| {
        let module = read(input);
        let kernel = function(&module, "kernel");
        let insts = kernel.body.insts.iter().filter(|inst| !inst.op.is_positionless());
        let insts: Vec<_> = insts.map(|inst| (inst.op, inst.ty, inst.flags, inst.payload)).collect();
        let data: Vec<_> = module.globals.iter().map(|global| (global.size, &global.init)).collect();
        format!("{insts:?} {data:?} {:?} {:?}", kernel.kernel_args, kernel.attributes)
    });
    assert_eq!(text, bitcode);
}

#[test]
fn attributes_and_metadata_reach_the_ir() {
    for module in [TEXT, BITCODE].map(read) {
        let kernel = function(&module, "kernel");
        assert_eq!(module.code_object_version, Some(5));
        assert_eq!(kernel.attributes.flat_workgroup_size, Some((1, 64)));
        assert!(kernel.attributes.flush_f32_denormals && !kernel.attributes.flush_f64_denormals);
        assert_eq!(kernel.body.blocks[1].unroll, Unroll::Times(2));
        let access = |op| find(kernel, op).next().unwrap().access();
        assert_eq!(access(Opcode::Fence).flags, AccessFlags::SKIPS_GLOBAL);
        assert_eq!(access(Opcode::CmpXchg).ordering, Ordering::AcqRel);
        assert_eq!(
            (access(Opcode::Atomic).scope, access(Opcode::Atomic).flags),
            (Scope::Agent, AccessFlags::ONE_SPACE)
        );
        let stores: Vec<_> = find(kernel, Opcode::Store).map(|store| store.access().flags).collect();
        assert_eq!(stores, [AccessFlags::NONTEMPORAL; 2]);
        let Init::Data { addresses, .. } = &module.globals[1].init else { panic!() };
        assert_eq!(
            (addresses[0].at, addresses[0].target, addresses[0].addend),
            (8, Symbol::Global(GlobalId(0)), 2)
        );
    }
}

#[test]
fn debug_information_names_the_source_line() {
    for input in [TEXT, BITCODE] {
        let call = find(function(&read(input), "kernel"), Opcode::Call).next().unwrap().loc;
        let expected = SourcePosition { file: "model.py".into(), line: 12, column: 5 };
        assert_eq!(Reader::source_position(input, call.index()), Some(expected));
    }
}

#[test]
fn bitcode_bodies_are_read_only_when_reached() {
    assert!(!function(&read(BITCODE), "spare").is_defined());
    let library = Reader::default().read_library(BITCODE, Loc(0), &|name| name == "spare").unwrap();
    let defined: Vec<_> = library.functions.iter().filter(|f| f.is_defined()).map(|f| &f.name).collect();
    assert_eq!(defined, ["spare"]);
}

#[test]
fn kernel_arguments_follow_the_data_layout() {
    let module = read(
        "define amdgpu_kernel void @k(i8 %a, <3 x float> %b, i1 %c, i128 %d, ptr addrspace(3) %e,
           { i8, i16 } %f, ptr addrspace(4) byref([3 x i8]) align 32 %g) { ret void }",
    );
    let layout: Vec<_> = module.functions[0].kernel_args.iter().map(|a| (a.offset, a.size)).collect();
    assert_eq!(layout, [(0, 1), (16, 16), (32, 1), (40, 16), (56, 4), (60, 4), (64, 3)]);
    let loads: Vec<_> = find(&module.functions[0], Opcode::Load).map(|load| load.access().offset).collect();
    assert_eq!(loads, [0, 16, 32, 40, 56, 60, 62]);
}

#[test]
fn every_spelling_of_a_number_has_its_bits() {
    for (text, bits) in [
        ("float 1.5", 0x3fc0_0000u64),
        ("float 0x3FF8000000000000", 0x3fc0_0000),
        ("float f0x3FB8AA3B", 0x3fb8_aa3b),
        ("float -0x1.8p+1", 0xc040_0000),
        ("float +inf", 0x7f80_0000),
        ("float -qnan", 0xffc0_0000),
        ("float +snan(0x5)", 0x7f80_0005),
        ("float 0x7FF4000000000000", 0x7fa0_0000),
        ("half 0xH3C00", 0x3c00),
        ("half -2.000000e+00", 0xc000),
        ("bfloat 0xR3F80", 0x3f80),
        ("i64 18446744073709551615", u64::MAX),
        ("i64 -9223372036854775808", 1 << 63),
        ("i16 u0xBEEF", 0xbeef),
        ("<4 x i1> <i1 1, i1 0, i1 true, i1 true>", 0b1101),
        ("<2 x i8> splat (i8 -2)", 0xfefe),
        ("[2 x i8] c\"a\\0A\"", 0x0a61),
    ] {
        let bytes = initial_bytes(text);
        assert_eq!(bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)), bits, "{text}");
    }
    assert_eq!(initial_bytes("i128 -18446744073709551617"), (-(1i128 << 64) - 1).to_le_bytes());
}

#[test]
fn loose_producers_are_understood() {
    let module = read(
        "define amdgpu_kernel void @k(float* %p) #0\r\n{\r\n  %slot = alloca float ; }\r\n  br label %b\r\n\
         c:\r\n  store float %x, float* %slot\r\n  ret void\r\n\
         b:\r\n  %x = call float @llvm.exp2.float(float 1.0);\r\n  br label %c\r\n}",
    );
    let kernel = &module.functions[0];
    let [pointer, _, value] = find(kernel, Opcode::Store).next().unwrap().args;
    assert_eq!((kernel.body[pointer].op, kernel.body[value].op), (Opcode::AddrSpaceCast, Opcode::Exp2));
}

#[test]
fn a_vector_constant_in_a_phi_is_built_on_its_edge() {
    let module = read(
        "define <2 x i8> @f(i1 %c, <2 x i8> %v) {
           br i1 %c, label %1, label %2
           br label %2
           %p = phi <2 x i8> [ <i8 1, i8 2>, %0 ], [ %v, %1 ]
           ret <2 x i8> %p
         }",
    );
    let body = &module.functions[0].body;
    let middle = body.edges(Block(0))[1].target;
    let built = body.edge_args(&body.edges(middle)[0])[0];
    assert!(body.values(middle).any(|value| value == built) && body[built].op == Opcode::Build);
}

#[test]
fn errors_point_at_their_cause() {
    for (body, at, message) in [
        ("%x = add i32 %y, 1\nret void", "%x", "this value is not defined in the function"),
        ("%x = add i64 %a, 1\nret void", "%x", "expected a value of type `i64`, found `i32`"),
        ("%a = add i32 1, 1\nret void", "%a = ", "this name is already in use"),
        ("br label %nowhere", "br", "this branches to a block that is not defined"),
        (
            "call void @llvm.amdgcn.exp.nope()\nret void",
            "@llvm",
            "the intrinsic `llvm.amdgcn.exp.nope` is not supported",
        ),
        ("call void @g()\nret void", "@g", "`@g` is not declared"),
        ("%x = zext i32 %a to i8\nret void", "%x", "this cast cannot turn `i32` into `i8`"),
        (
            "call void @llvm.masked.store(<513 x i8> poison, ptr null, <513 x i1> poison)\nret void",
            "call",
            "a masked access may have at most 512 elements",
        ),
        (
            "br label %b\nb:\n%m = call i8 @llvm.masked.load(ptr null, i1 true, i8 0)\n%x = phi i8 [0, %0]\nret void",
            "%x",
            "a phi must come before the other instructions of its block",
        ),
        (
            "%x = call <2 x i8> @llvm.vector.extract(<4 x i8> poison, i64 4)\nret void",
            "%x",
            "the offset must be a constant that lies within the vector",
        ),
        ("frobnicate", "frob", "expected an instruction, found `frobnicate`"),
        ("ret i32 0", "ret", "this is not the type that the function returns"),
    ] {
        let text = format!("define void @f(i32 %a) {{\n{body}\n}}");
        let error = Reader::default().read(text.as_bytes(), Loc(100)).unwrap_err();
        assert_eq!((error.loc.index() - 100, &*error.message), (text.find(at).unwrap(), message));
    }
    let deep = format!("@g = global {}", "{".repeat(100_000) + &"}".repeat(100_000));
    assert_eq!(
        Reader::default().read(deep.as_bytes(), Loc(0)).unwrap_err().message,
        "this is nested more than 128 deep"
    );
}

#[test]
fn damaged_input_gives_a_located_error_or_a_module() {
    let mut reader = Reader::default();
    for input in [TEXT, BITCODE] {
        for at in 0..input.len() {
            let flipped =
                (0..8).map(|bit| [&input[..at], &[input[at] ^ 1 << bit], &input[at + 1..]].concat());
            for damaged in flipped.chain([input[..at].to_vec()]) {
                if let Err(error) = reader.read(&damaged, Loc(0)) {
                    assert!(error.loc.index() <= damaged.len(), "{error} after damage at {at}");
                }
            }
        }
    }
}

#[test]
fn linking_copies_only_what_is_reached() {
    let mut module = read(
        "declare i32 @a()\ndefine internal i32 @own() { ret i32 1 }
         define i32 @main() { %x = call i32 @a()\nret i32 %x }",
    );
    let first = read(
        "declare i32 @b()\ndefine internal i32 @own() { %x = call i32 @b()\nret i32 %x }
         define i32 @a() { %x = call i32 @own()\nret i32 %x }\ndefine i32 @unused() { ret i32 0 }",
    );
    let second = read("@g = global i32 5\ndefine i32 @b() { %x = load i32, ptr @g\nret i32 %x }");
    module.link(&[first, second]).unwrap();
    let names: Vec<_> = module.symbols().map(|symbol| module.name_of(symbol)).collect();
    assert_eq!(names, ["a", "own", "main", "own.3", "b", "g"]);
    assert!(module.missing().is_empty() && function(&module, "b").linkage == Linkage::Internal);

    let mut module = read("declare i64 @a()\ndefine i64 @main() { %x = call i64 @a()\nret i64 %x }");
    let error = module.link(&[read("define i32 @a() { ret i32 0 }")]).unwrap_err();
    assert_eq!(error.message, "`a` has another type in a linked module");
}
