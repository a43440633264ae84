//! Small texts through the lexer and the preprocessor.

use std::borrow::Cow;
use std::path::PathBuf;

use wavesmith_cxx_lex::{
    At, BuiltIns, Dialect, Flags, Input, Kind, LineMarkers, Names, Report, Unit, lex_library, preprocess,
    preprocessed_text,
};
use wavesmith_support::Sources;

struct Few;

impl BuiltIns for Few {
    fn predefined(&self, name: &[u8]) -> Option<Cow<'static, str>> {
        (name == b"TWICE").then_some("(x) x x".into())
    }

    fn header(&self, name: &str) -> Option<&'static str> {
        (name == "climits").then_some("#define CHAR_BIT 8")
    }

    fn has_builtin(&self, name: &str) -> bool {
        name == "__builtin_clz"
    }

    fn has_attribute(&self, name: &str) -> bool {
        name == "packed"
    }
}

#[derive(Default)]
struct Setup {
    flags: Flags,
    directories: Vec<PathBuf>,
    headers: Vec<(String, Vec<u8>)>,
    name_expressions: Vec<String>,
}

impl Setup {
    fn cxx(year: u32) -> Self {
        let mut setup = Self::default();
        setup.flags.dialect = Dialect::Hip;
        setup.flags.cxx_year = Some(year);
        setup
    }

    fn run<T>(
        &self,
        text: &str,
        stage: impl for<'s> FnOnce(&mut Sources<'s>, &Input<'_, 's>, &mut Report) -> Option<T>,
    ) -> Result<T, String> {
        let mut sources = Sources::default();
        sources.add("main".into(), text.as_bytes().into(), Default::default()).unwrap();
        let input = Input {
            flags: &self.flags,
            built_ins: &Few,
            macros: &[],
            include_directories: &self.directories,
            prelude: &[],
            includes: &[],
            headers: &self.headers,
            name_expressions: &self.name_expressions,
        };
        let mut report = Report::default();
        stage(&mut sources, &input, &mut report).ok_or_else(|| report.errors.remove(0).message)
    }

    fn unit(&self, text: &str) -> Unit {
        self.run(text, preprocess).unwrap()
    }

    /// The tokens, with a space between each two.
    fn tokens(&self, text: &str) -> String {
        let Unit { tokens, names, .. } = self.unit(text);
        let spellings: Vec<_> = tokens.iter().map(|token| names.spelling(token)).collect();
        String::from_utf8(spellings.join(&b' ')).unwrap().trim_end().into()
    }

    fn kinds(&self, text: &str) -> Vec<Kind> {
        self.unit(text).tokens.iter().map(|token| token.kind).filter(|&kind| kind != Kind::End).collect()
    }
}

#[test]
fn cxx_text_splits_into_its_tokens() {
    for (text, expected) in [
        ("k<<<1,2>>>(p->*m)", "k << < 1 , 2 >> > ( p ->* m )"),
        ("a<=>b [[x]] v<::w> <:1:>", "a <=> b [ [ x ] ] v < :: w > [ 1 ]"),
        ("1'000u 0x1p-3f .5e+1_km 1..2", "1'000u 0x1p-3f .5e+1_km 1..2"),
        (r#"u8"a"L'b'"c"_d"%"PRId64"#, r#"u8"a" L'b' "c"_d "%" PRId64"#),
        ("R\"x(a\")\n#if /*)x\"y", "R\"x(a\")\n#if /*)x\" y"),
        ("a_name_of_more_than_sixteen_bytes$é+b/**/c//d\\\ne", "a_name_of_more_than_sixteen_bytes$é + b c"),
    ] {
        assert_eq!(Setup::cxx(2020).tokens(text), expected);
    }
    assert_eq!(Setup::cxx(2017).tokens("a<=>b"), "a <= > b");
}

#[test]
fn keywords_depend_on_the_language() {
    use Kind::*;
    let text = "private class concept __global kernel and __restrict__";
    let [word, common] = [Identifier, Restrict];
    assert_eq!(Setup::default().kinds(text), [Private, word, word, Global, Kernel, word, common]);
    assert_eq!(Setup::cxx(2017).kinds(text), [PrivateAccess, Class, word, word, word, AmpAmp, common]);
    assert_eq!(Setup::cxx(2020).kinds(text), [PrivateAccess, Class, Concept, word, word, AmpAmp, common]);
    let library = lex_library(text, At(0), &mut Names::default()).unwrap();
    let kinds: Vec<_> = library.iter().map(|token| token.kind).collect();
    assert_eq!(kinds, [PrivateAccess, Class, Concept, Global, word, AmpAmp, common, End]);
}

#[test]
fn brackets_know_their_partners() {
    let tokens = lex_library("f(a[1]){}", At(10), &mut Names::default()).unwrap();
    assert_eq!([1, 3, 7].map(|index| tokens[index].partner()), [At(16), At(15), At(18)]);
}

#[test]
fn macros_expand_as_the_standard_says() {
    for (text, expected) in [
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define c(a,b,d) a##b##d\nc(,,) c(1,,3) c(,x,) c(<,<,=)", "13 x <<="),
        ("#define E\n#define o(a,...) a##__VA_OPT__(x) y\no(p) o(p,E) o(p,1)", "p y p y px y"),
        ("#define HAS defined(A)\n#define A\n#if HAS and not defined B\nyes\n#endif", "yes"),
        ("#define L(s) operator\"\"##s\nL(_x) L(if)", "operator \"\"_x operator \"\"if"),
        ("TWICE(1)\n#undef TWICE\nTWICE(2)", "1 1 TWICE ( 2 )"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
        ("#if 0\n/*\n#endif*/ 1'0 /*\n#else*/ R\"(\n#else)\" don't\n#else\nb\n#endif", "b"),
        (
            "#define N 4\n#pragma unroll N\nfor TWICE(_Pragma(\"nounroll\"))",
            "__unroll ( 4 ) for __unroll ( 1 ) __unroll ( 1 )",
        ),
        (
            "__has_builtin(__builtin_clz) __has_attribute(__packed__) __has_cpp_attribute(likely)",
            "1 1 201803",
        ),
        ("__has_include(<climits>) __has_include(\"none.h\")\n#include <climits>\nCHAR_BIT", "1 0 8"),
    ] {
        assert_eq!(Setup::cxx(2017).tokens(text), expected, "{text}");
    }
}

#[test]
fn faults_are_named() {
    for (text, expected) in [
        ("f(a]", "expected `)`, found `]`"),
        ("{", "expected `}` before the end"),
        ("a /* b", "this comment is never closed"),
        ("#define a /* b", "this comment is never closed"),
        ("\"a\n\"", "this quote is never closed"),
        ("#ifdef a", "this has no `#endif`"),
        ("#define f(a,a)", "the macro has two parameters of this name"),
        ("#define f(a) a ## +\nf(x)", "pasting gives `x+`, which is not one token"),
    ] {
        assert_eq!(Setup::cxx(2017).run(text, preprocess).err().as_deref(), Some(expected));
    }
}

#[test]
fn pragmas_change_what_follows_them() {
    let unit = Setup::cxx(2017).unit(
        "a\n#pragma pack(push, 2)\nb\n#pragma clang force_cuda_host_device begin\n#pragma pack(1)\nc\n\
         #pragma pack(pop)\n#pragma clang force_cuda_host_device end\nd",
    );
    assert_eq!([0, 1, 2, 3].map(|at| unit.packing.at(At(at))), [None, Some(2), Some(1), None]);
    assert_eq!([0, 1, 2, 3].map(|at| unit.forced_host_device.at(At(at))), [false, false, true, false]);
}

#[test]
fn headers_are_found_in_order_and_guards_are_honoured() {
    let folder = tempfile::tempdir().unwrap();
    let mut setup = Setup::cxx(2017);
    setup.directories = vec![folder.path().join("a"), folder.path().join("b")];
    setup.headers = vec![("memory.h".into(), "#pragma once\nin_memory".into())];
    for (name, text) in [
        ("a/next.h", "first\n#include_next <next.h>"),
        ("b/next.h", "second"),
        ("a/climits", "hidden"),
        ("a/guarded.h", "// Comment\n#ifndef G\n#define G\nguarded\n#endif\n"),
        ("a/trailing.h", "#ifndef T\n#define T\n#endif\ntrailing"),
        ("a/else.h", "#ifndef E\n#define E\n#else\nagain\n#endif"),
    ] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let twice = |name: &str| setup.tokens(&format!("#include <{name}>\n").repeat(2));
    assert_eq!(twice("next.h"), "first second first second");
    assert_eq!(twice("climits"), "");
    assert_eq!(twice("memory.h"), "in_memory");
    assert_eq!(twice("guarded.h"), "guarded");
    assert_eq!(twice("trailing.h"), "trailing trailing");
    assert_eq!(twice("else.h"), "again");
    assert_eq!(setup.tokens("#include <guarded.h>\n#undef G\n#include <guarded.h>"), "guarded guarded");
}

#[test]
fn name_expressions_follow_the_program() {
    let setup = Setup { name_expressions: vec!["k<N>".into(), "&v".into()], ..Setup::cxx(2017) };
    assert_eq!(setup.tokens("#define N 3\nx"), "x  k < 3 >  & v");
    assert_eq!(setup.unit("x").name_expressions, [At(2), At(7)]);
}

#[test]
fn text_keeps_its_pragmas_and_lines() {
    let text = "#define M -\n#pragma pack(1)\na -M\nb\n\nc";
    let printed = Setup::cxx(2017)
        .run(text, |sources, input, report| preprocessed_text(sources, input, LineMarkers::With, report));
    let expected = "# 1 \"main\"\n#pragma pack(1)\n# 3 \"main\"\na - -\nb\n# 6 \"main\"\nc\n";
    assert_eq!(String::from_utf8(printed.unwrap()).unwrap(), expected);
}
