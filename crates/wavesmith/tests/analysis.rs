//! What the analysis of C++ accepts, what it refuses, and which kernels it finds in host code.

use wavesmith::{CodeObject, Compiler, Error, Options, Output, Source, Target};

fn compile(text: &str, standard: &str) -> Result<Output, Error> {
    let options = Options::new().flag(standard).flag("--check-all");
    Compiler::new().compile(&Source::new("test.hip", text), &Target::new("gfx942").unwrap(), &options)
}

/// Each file of `data/analysis/` is made of static assertions. One more, which fails, shows that they are read.
macro_rules! files {
    ($($name:ident $standard:literal)*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("data/analysis/", stringify!($name), ".hip"));
            compile(text, $standard).unwrap_or_else(|error| panic!("{error}"));
            let error = compile(&format!("{text}static_assert(false);"), $standard).unwrap_err();
            assert!(error.to_string().contains("static assertion fails"), "{error}");
        }
    )*};
}

files! {
    lookup "-std=c++17" overloads "-std=c++17" templates "-std=c++17" classes "-std=c++17" cxx20 "-std=c++20"
}

#[test]
fn wrong_programs_are_refused_with_the_reason() {
    for (declarations, body, reason) in [
        ("class A { int x; };", "A a; a.x = 1;", "private member"),
        (
            "struct B { protected: int x; }; struct D : B { __device__ int f(B &b) { return b.x; } };",
            "",
            "protected",
        ),
        ("struct A { __device__ virtual void f() = 0; };", "A a;", "is abstract"),
        (
            "struct A { int x; }; struct B : A {}; struct C : A {}; struct D : B, C {};",
            "D d; d.x = 1;",
            "ambiguous base",
        ),
        ("struct A { int &r; __device__ A() {} };", "", "is not initialised"),
        ("__device__ int f(int); __device__ float f(int) { return 1; }", "", "declared otherwise"),
        ("int on_host() { return 1; }", "on_host();", "is a host function"),
        ("template <class T> __device__ void f(T *);", "f(1);", "cannot be deduced from `int`"),
        ("template <class... T> __device__ int f(T... t) { return t; }", "f(1);", "not expanded"),
        ("template <class T> __device__ void f(T t) { t.missing(); }", "f(1);", "in `f<int>`"),
        (
            "template <int N> struct R { static constexpr int v = R<N + 1>::v; };",
            "int x = R<0>::v;",
            "limit of 4096",
        ),
        ("", "int x{1.5};", "narrowing"),
        ("", "int x = 0; [=] { x = 1; }();", "is constant"),
        ("", "goto end; int x = 1; end:;", "jumps past"),
        ("", "throw 1;", "cannot be used in device code"),
    ] {
        let text = format!("{declarations}\n__global__ void k() {{ {body} }}");
        let error =
            compile(&text, "-std=c++17").err().unwrap_or_else(|| panic!("accepted: {text}")).to_string();
        assert!(error.contains(reason) && error.contains("test.hip:"), "{text}\n{error}");
    }
}

/// The arguments with which host code instantiates `kernel<N>`.
fn instantiations(host_code: &str) -> Result<Vec<u32>, Error> {
    let text = format!("#include <vector>\ntemplate <int N> __global__ void kernel() {{}}\n{host_code}");
    let kernels = CodeObject::read(compile(&text, "-std=c++17")?.bytes())?.kernels()?;
    let number = |name: &str| {
        name.strip_prefix("_Z6kernelILi").unwrap().strip_suffix("EEvv").unwrap().parse().unwrap()
    };
    let mut numbers: Vec<u32> = kernels.iter().map(|kernel| number(&kernel.name)).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

#[test]
fn host_code_instantiates_the_kernels_that_it_names() {
    let found = instantiations(
        "template <int N> void launch(std::ostream &log) { log << N; kernel<N><<<1, 1>>>(); }
         template <int N> void never_called() { kernel<N><<<1, 1>>>(); }
         template <class F> void dispatch(F f) { f(std::integral_constant<int, 2>{}); }
         struct Task { virtual void run() = 0; };
         template <int N> struct Operation { struct Invoker : Task { void run() override { kernel<N><<<1, 1>>>(); } }; };
         int main() {
           launch<1>(std::cout);
           dispatch([](auto n) { kernel<decltype(n)::value><<<1, 1>>>(); });
           auto task = std::make_unique<Operation<3>::Invoker>();
           unknown_function(kernel<4>);
           std::vector<char> bytes;
           kernel<4 + sizeof(bytes[0])><<<1, 1>>>();
         }
         template void launch<6>(std::ostream &);",
    );
    assert_eq!(found.unwrap_or_else(|error| panic!("{error}")), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_kernel_that_depends_on_an_unknown_name_is_an_error() {
    for statement in [
        "kernel<std::unknown><<<1, 1>>>();",
        "auto chosen = true ? kernel<std::unknown> : kernel<1>;",
        "std::for_each(unknown, unknown, [](auto) { kernel<1><<<1, 1>>>(); });",
    ] {
        let error = instantiations(&format!("void host() {{ {statement} }}")).unwrap_err().to_string();
        assert!(error.contains("may instantiate a kernel"), "{error}");
    }
}
