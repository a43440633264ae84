//! Inputs that are very deep, very long, or small and stand for something huge. Each runs on a stack
//! of 1 MiB and in 1.5 GiB of address space. The time-out only keeps a failure from hanging the tests.

use crate::{Folder, assert_refused};

const MANY: usize = 5000;
const TOO_LARGE: &str = "larger than 256 MiB";

/// With no `words`, the command must succeed.
#[track_caller]
fn check(name: &str, contents: impl AsRef<[u8]>, words: &str) {
    let folder = Folder::with(&[]);
    folder.write(name, &contents);
    let command = match name {
        "a.s" => "asm a.s --mcpu gfx1100 -o out".into(),
        "a.o" => "link a.o -o out".into(),
        "a.hsaco" => "info a.hsaco".into(),
        _ => format!("compile {name} -j1 --mcpu gfx1100 -o out"),
    };
    let (status, out, errors) =
        folder.shell(&format!("ulimit -s 1024; ulimit -v 1572864; exec timeout 120 $0 {command}"));
    let start = String::from_utf8_lossy(contents.as_ref()).chars().take(200).collect::<String>();
    let errors = errors.lines().next().unwrap_or_default().to_owned() + "\n" + &start;
    assert_refused((status, out, errors), i32::from(!words.is_empty()), words);
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// `text` for each number, which replaces `<i>`; `<j>` is the next.
fn each(text: &str, count: usize) -> String {
    (0..count).map(|i| text.replace("<i>", &i.to_string()).replace("<j>", &(i + 1).to_string())).collect()
}

fn kernel(before: &str, body: &str) -> String {
    format!("{before}\nkernel void k(global int *p) {{ int x = *p; {body}; *p = x; }}")
}

fn module(before: &str, body: &str) -> String {
    let body = body.replace("%p", "ptr addrspace(1) %p");
    format!(
        "{before}\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %v0) {{\nb0:\n{body}\nret void\n}}"
    )
}

#[test]
fn deep_c_is_refused() {
    #[rustfmt::skip]
    let expressions = [
        ("(", ")"), ("- ", ""), ("(int)", ""), ("p[", "]"), ("x ? 1 : ", ""), ("x ? ", " : 1"), ("x = ", ""),
        ("f(", ")"), ("min(1, ", ")"), ("__builtin_popcount(", ")"), ("printf(\"%d\", ", ")"), ("convert_int(", ")"),
        ("atomic_add(p, ", ")"), ("sizeof ", ""), ("(int){", "}"), ("((int2)(1, ", ")).y"),
        ("(int[]){[", "] = 1}[0]"),
    ];
    for (open, close) in expressions {
        check("a.cl", kernel("int f(int);", &nest(open, "x", close, MANY)), "nested more");
    }
    // The parser tries each of these as a type first, so the message is about its last attempt.
    for (open, close) in
        [("(typeof(", "))1"), ("sizeof(int[", "])"), ("sizeof(enum { e = ", "})"), ("struct {", "} a;")]
    {
        check("a.cl", kernel("", &nest(open, "x", close, MANY)), "error: ");
    }
    for (open, close) in [("static_cast<int>(", ")"), ("int(", ")"), ("int{", "}"), ("make_int2(1, ", ").y")]
    {
        check(
            "a.hip",
            format!("__global__ void k(int x) {{ x = {}; }}", nest(open, "x", close, MANY)),
            "nested more",
        );
    }
    for (text, words) in [
        (format!("int {};", nest("(", "a", ")", MANY)), "nested more"),
        (format!("#if {}\n#endif", nest("(", "1", ")", MANY)), "nested more than 256 deep"),
        (format!("#define F(a) a\n{}", nest("F(", "1", ")", MANY)), "nested more than 256 deep"),
        ("#include \"a.cl\"".into(), "nested more than 200 deep"),
    ] {
        check("a.cl", text, words);
    }
}

#[test]
fn deep_statements_and_types_compile() {
    #[rustfmt::skip]
    let statements = [
        ("{", ";}"), ("({", ";})"), ("if (x) ", ""), ("while (x) ", ""), ("for (;;) ", ""), ("do ", "; while (x)"),
        ("switch (x) case 1: ", ""), ("({ asm(\"\" :: \"v\"(", ")); 1; })"), ("({ for (int i = ", ";;) break; 1; })"),
    ];
    for (open, close) in statements {
        check("a.cl", kernel("", &nest(open, "x", close, MANY)), "");
    }
    check("a.cl", kernel("", &format!("int {}a", "*".repeat(MANY))), "");
}

#[test]
fn a_name_in_deep_blocks_means_its_innermost_declaration() {
    let deep = |middle: &str| nest("{", middle, "}", 37);
    let has_size = |size: usize| format!("_Static_assert(sizeof(x) == {size}, \"\");");
    let inner = deep(&format!("char x; {}", deep(&has_size(1))));
    let middle = deep(&format!("long x; {inner} {}", deep(&has_size(8))));
    check("a.cl", kernel("", &deep(&format!("{middle} {}", deep(&has_size(4))))), "");
}

#[test]
fn long_chains_of_c_compile() {
    let calls = "int f0(int a) { return a; }".to_owned()
        + &each("__attribute__((noinline)) int f<j>(int a) { return f<i>(a) * a; }", 1000);
    let structs = "typedef int s0;".to_owned() + &each("typedef struct { s<i> a; } s<j>;", MANY);
    for (before, body) in [
        ("", format!("x = {}x", "x * x + ".repeat(MANY))),
        ("", format!("x = {}x", each("p[<i>] && ", 1000))),
        ("", each("if (x == <i>) p[<i>] = x; else ", 1000)),
        ("", each("l<i>: ", MANY)),
        ("", format!("switch (x) {{ {} x = 3; }}", each("case <i>: ", 1000))),
        ("", nest("for (int i = 0; i < x; i++) ", "p[i]++", "", 60)),
        (&nest("#if 1\n", "", "#endif\n", MANY), String::new()),
        (&each("#define M<j> M<i>\n", MANY), format!("int M0 = 1; x = M{MANY}")),
        (&calls, "x = f1000(x)".into()),
        (&structs, format!("s{MANY} a = {{ 1 }}, b = a")),
    ] {
        check("a.cl", kernel(before, &body), "");
    }
}

#[test]
fn c_that_expands_without_end_is_refused() {
    const TOKENS: &str = "more than 33554432 tokens";
    let doubling = |first: &str| format!("#define M0 {first}\n{}", each("#define M<j> M<i> M<i>\n", 60));
    let includes =
        each("#elif !defined A<i>\n#define A<i>\n#include \"a.cl\"\n#include \"a.cl\"\n#undef A<i>\n", 40);
    for (before, body, words) in [
        (&*doubling(""), "M60", TOKENS),
        ("#define G(a) a##a\n#define F(a) G(a)", &nest("F(", "x", ")", 60), TOKENS),
        (&format!("#if 0\n{includes}#endif"), "", TOKENS),
        (&doubling(&format!("\"{}\"", "a".repeat(MANY))), "M16", "more than 16 MiB"),
        ("constant int a[] = { [500000000] = 1 };", "x = a[x]", "more than 16777216 elements"),
        ("constant char a[2000000000] = \"a\";", "x = a[x]", TOO_LARGE),
        ("constant int a[2] __attribute__((aligned(1 << 29))) = { 1, 2 };", "x = a[x]", TOO_LARGE),
        ("", "int a[1 << 30][1 << 30]", "too large"),
        ("", "int a[1 << 30]", "smaller than 2 GiB"),
        ("typedef int v __attribute__((ext_vector_type(1 << 20)));", "", "from 1 to 1024"),
    ] {
        check("a.cl", kernel(before, body), words);
    }
}

#[test]
fn deep_or_huge_ir_is_refused() {
    const DEEP: &str = "more than 128 deep";
    const SCALARS: &str = "more than 8388608 scalars";
    let global = |text: &str| format!("@g = addrspace(1) global {text}");
    let aliases =
        each("@a<i> = alias i8, getelementptr (i8, ptr @a<j>, i64 ptrtoint (ptr @a<j> to i64))\n", 28)
            + "@a28 = global i8 0";
    for (before, body, words) in [
        (&*global(&nest("[1 x ", "i8", "]", MANY)), "", DEEP),
        (&global(&nest("{", "i8", "}", MANY)), "", DEEP),
        (&global(&nest("{i8} {", "i8 1", "}", MANY)), "", DEEP),
        (&global(&nest("i32 add (i32 1, ", "i32 1", ")", MANY)), "", DEEP),
        (&each("%t<i> = type { %t<j> }\n", MANY), "%a = load %t0, %p", DEEP),
        (&global("[4294967296 x [4294967296 x i8]] undef"), "", "at most 2^56 bytes"),
        (&global("{[2000000000 x i8], i8} {[2000000000 x i8] undef, i8 1}"), "", TOO_LARGE),
        (&each("@g<i> = addrspace(1) global i8 1, align 16777216\n", 1000), "", TOO_LARGE),
        (
            &each("@g<i> = addrspace(1) global [9000000000000000 x i8] undef\n", 3000),
            "",
            "larger than 256 TiB",
        ),
        (&each("attributes #<i> = { #<j> #<j> }\n", 60), "call void null() #0", "cannot name another"),
        (&aliases, "store ptr @a0, %p", SCALARS),
        ("", "%a = load [65537 x i8], %p", "at most 65536 scalars"),
        ("", "%a = load [65536 x <4096 x i32>], %p", SCALARS),
        (
            "",
            &format!(
                "%a0 = load [65536 x i8], %p\n{}",
                each("%a<j> = insertvalue [65536 x i8] %a<i>, i8 1, <i>\n", MANY)
            ),
            SCALARS,
        ),
        ("", "%a = load <4097 x i8>, %p", "from 1 to 4096 scalars"),
        ("", "%a = load i8000000, %p", "from 1 to 131008 bits"),
        ("", "%a = load volatile i8200, %p", "at most 8192 bits"),
        ("", "%a = alloca [1000000000000 x i32], addrspace(5)", "smaller than 2 GiB"),
    ] {
        check("a.ll", module(before, body), words);
    }
}

#[test]
fn long_chains_of_ir_compile() {
    let lane = "%t = call i32 @llvm.amdgcn.workitem.id.x()\n";
    let test = "%x<i> = load volatile i32, %p\n%c<i> = icmp eq i32 %x<i>, %t\n";
    let inward = each(&format!("{test}br i1 %c<i>, label %b<j>, label %e<i>\nb<j>:\n"), 1000);
    let outward =
        |text: &str| (0..1000).rev().map(|i| text.replace("<i>", &i.to_string())).collect::<String>();
    let headers = each("br label %h<i>\nh<i>:\n", 1000);
    for (before, body) in [
        ("", each("%v<j> = add i32 %v<i>, %v0\n", MANY) + &format!("store i32 %v{MANY}, %p")),
        (
            "",
            each("br label %b<j>\nb<j>:\n%v<j> = phi i32 [%v<i>, %b<i>]\n", MANY)
                + &format!("store i32 %v{MANY}, %p"),
        ),
        ("", lane.to_owned() + &inward + &outward("store volatile i32 <i>, %p\nbr label %e<i>\ne<i>:\n")),
        (
            "",
            lane.to_owned()
                + &headers
                + &outward(&format!("{test}br i1 %c<i>, label %h<i>, label %e<i>\ne<i>:\n")),
        ),
        (&format!("!0 = {}", nest("!{", "", "}", MANY)), "store i32 1, %p, !a !0".into()),
    ] {
        check("a.ll", module(before, &body), "");
    }
}

#[test]
fn deep_or_huge_assembly_is_refused() {
    const EXPANDS: &str = "expand to more than 128 MiB";
    let metadata = |text: &str| format!(".amdgpu_metadata\n---\n{text}\n...\n.end_amdgpu_metadata");
    for (text, words) in [
        (&*format!(".long {}", nest("(", "1", ")", MANY)), "more than 100 deep"),
        (&format!(".long {}", nest("max(1, ", "1", ")", MANY)), "more than 100 deep"),
        (&format!(".long s0\n{}", each("s<i> = s<j> + 1\n", MANY)), "more than 400 operations deep"),
        (&metadata(&"- ".repeat(MANY)), "more than 60 deep"),
        (&nest(".rept 1\n", "", ".endr\n", 200), "more than 100 deep"),
        (".macro m\nm\nm\n.endm\nm", "more than 100 deep"),
        (".include \"a.s\"\n.include \"a.s\"", "more than 100 deep"),
        (&nest(".rept 100\n", "s_nop 0\n", ".endr\n", 9), EXPANDS),
        (".rept 1 << 40\n.long \\+\n.endr", EXPANDS),
        (".rept 10000000\n.long later\n.endr", EXPANDS),
        (".rept 1000000\n.incbin \"a.s\", 0, 0\n.endr", EXPANDS),
        (".fill 1000000000, 1, 1", TOO_LARGE),
        (".org 1 << 40", TOO_LARGE),
        (&each(".section .a<i>, \"a\"\n.p2align 24\n.byte 1\n", 1000), TOO_LARGE),
        (&each(".section .a<i>, \"a\"\n.zero 140000000\n", 100), TOO_LARGE),
        (".rept 1000\n.comm a\\+, 1 << 40\n.endr", "larger than 256 TiB"),
    ] {
        check("a.s", text, words);
    }
    check("a.s", nest(".if 1\n", "", ".endif\n", MANY) + ".long " + &"1 + ".repeat(MANY) + "1", "");
}

#[test]
fn a_small_object_cannot_claim_much_memory() {
    const SECTION_TABLE: usize = 40;
    const HEADER_SIZE: usize = 64;
    let number = |value: u64| value.to_le_bytes();
    let bomb = [&b"CCOB\x03\0\x01\0"[..], &number(32), &number(1 << 40), &number(0)].concat();
    check("a.hsaco", bomb, "unpack to more than 256 MiB");

    let folder = Folder::with(&[("a.s", "s_endpgm")]);
    folder.succeed("asm a.s --mcpu gfx1100 --emit obj -o a.o");
    let object = folder.read("a.o");
    let text = u64::from_le_bytes(*object[SECTION_TABLE..].first_chunk().unwrap()) as usize + HEADER_SIZE;
    let with_text_fields = |fields: &[(usize, u64)]| {
        let mut object = object.clone();
        fields.iter().for_each(|&(at, value)| object[text + at..][..8].copy_from_slice(&number(value)));
        object
    };
    let offset = 24;
    let size = 32;
    let align = 48;
    check("a.o", with_text_fields(&[(offset, 0), (size, object.len() as u64)]), "its sections overlap");
    check("a.o", with_text_fields(&[(align, 1 << 40)]), TOO_LARGE);
}
