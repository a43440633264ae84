//! Every intrinsic, with each type that its prototype admits, is compiled or refused, and never gives
//! an internal error.

use wavesmith::{Compiler, Emit, ErrorKind, Options, Source, Target};
use wavesmith_ir::{Intrinsic, Kind, Space, Type};

const PROCESSORS: [&str; 6] = ["gfx600", "gfx900", "gfx950", "gfx1100", "gfx1201", "gfx1250"];

fn candidates() -> Vec<Type> {
    let integers = [1, 7, 8, 16, 32, 64, 96, 128, 2048].map(Type::int);
    let pointers = [0, 1, 2, 3, 5, 7, 8].map(|space| Type::ptr(Space(space)));
    let vectors =
        [(Type::I8, 3), (Type::I8, 4), (Type::F16, 2), (Type::F16, 3), (Type::F32, 3), (Type::I32, 8)]
            .into_iter()
            .chain([(Type::F64, 2), (Type::F32, 5), (Type::I32, 40), (Type::ptr(Space::LOCAL), 2)])
            .map(|(element, lanes)| element.with_lanes(lanes));
    let floats = [Type::F16, Type::BF16, Type::F32, Type::F64];
    integers.into_iter().chain(pointers).chain(floats).chain(vectors).collect()
}

fn spelled(ty: Type) -> String {
    match (ty.kind(), ty.bits()) {
        _ if ty.is_vector() => format!("<{} x {}>", ty.lanes(), spelled(ty.element())),
        (Kind::Ptr, _) => format!("ptr addrspace({})", ty.space().0),
        (Kind::BFloat, _) => "bfloat".into(),
        (Kind::Float, 16) => "half".into(),
        (Kind::Float, 32) => "float".into(),
        (Kind::Float, _) => "double".into(),
        _ => ty.to_string(),
    }
}

/// A function that returns the call's result. The operands from `first_constant` on are zeros.
fn caller(name: &str, [results, operands]: &[Vec<Type>; 2], first_constant: usize) -> String {
    let list = |items: Vec<String>| items.join(", ");
    let (result, binding, value) = match results[..] {
        [] => ("void".into(), "", ""),
        [only] => (spelled(only), "%r = ", "%r"),
        _ => (format!("{{ {} }}", list(results.iter().map(|&ty| spelled(ty)).collect())), "%r = ", "%r"),
    };
    let typed = |constants: usize| {
        let one = |(index, &ty): (usize, &Type)| {
            let value = if index < constants { format!("%a{index}") } else { "zeroinitializer".into() };
            format!("{} {value}", spelled(ty))
        };
        list(operands.iter().enumerate().map(one).collect())
    };
    format!(
        "define {result} @f({}) {{\n  {binding}call {result} @llvm.amdgcn.{name}({})\n  ret {result} {value}\n}}\n",
        typed(usize::MAX),
        typed(first_constant)
    )
}

/// The calls in which one variable takes each type of its class, and the others that type or their first.
fn instances(intrinsic: Intrinsic) -> Vec<[Vec<Type>; 2]> {
    let types = candidates();
    let mut all = Vec::new();
    for (&ty, varied) in types.iter().flat_map(|ty| [None, Some(0), Some(1)].map(|varied| (ty, varied))) {
        let instance = intrinsic.prototype().instance(|class, number| {
            let own = varied.is_none_or(|varied| varied == number).then_some(ty);
            let usual = [Type::I32, Type::F32, Type::ptr(Space::GLOBAL)];
            own.into_iter().chain(usual).find(|&ty| class.has(ty)).unwrap()
        });
        if !all.contains(&instance) {
            all.push(instance);
        }
    }
    all
}

#[test]
fn admitted_types_are_compiled_or_refused() {
    let targets = PROCESSORS.map(|name| Target::new(name).unwrap());
    let options = Options::new().emit(Emit::Object).verify(true);
    let mut compiler = Compiler::new();
    let mut compiled = 0;
    let mut faults = Vec::new();
    for intrinsic in (0..Intrinsic::COUNT as u16).map(Intrinsic) {
        for (instance, target) in
            instances(intrinsic).iter().flat_map(|own| targets.iter().map(move |t| (own, t)))
        {
            // Constants come last, and the first call that compiles has no more of them than it needs.
            for first_constant in (0..=instance[1].len()).rev() {
                let text = caller(intrinsic.name(), instance, first_constant);
                match compiler.compile(&Source::new("k.ll", &text), target, &options) {
                    Ok(_) => compiled += 1,
                    Err(error)
                        if error.kind() == ErrorKind::Internal
                            || error.to_string().contains("internal error") =>
                    {
                        faults.push(format!("{target}: {}: {error}", text.lines().nth(1).unwrap()));
                    }
                    Err(error) if error.to_string().contains("constant") => continue,
                    Err(_) => {}
                }
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compiled > 5000, "{compiled}");
}

#[test]
fn other_types_are_refused_with_the_prototype() {
    let text = caller("fdiv.fast", &[vec![Type::I64], vec![Type::I64; 2]], 2);
    let result = Compiler::new().compile(
        &Source::new("k.ll", &text),
        &Target::new("gfx1100").unwrap(),
        &Options::new(),
    );
    let error = result.err().unwrap().to_string();
    assert!(
        error.contains("k.ll:2:") && error.contains("`fdiv.fast`, which is (f32, f32) -> (f32)"),
        "{error}"
    );
}
