use wavesmith_object::{Field, RelocationKind, SectionId};

use super::{error, object, run, target, text_bytes};

#[track_caller]
fn bytes(text: &str) -> Vec<u8> {
    text_bytes("gfx900", text)
}

#[test]
fn expressions_have_the_gnu_assemblers_precedence() {
    assert_eq!(
        bytes(".byte 1+2<<3, 1|2+4, 1<2, 2&&3, ~0, !5, 'a', 010, 0b11, max(3,9,4), -8>>60"),
        [17, 7, 255, 1, 255, 0, 97, 8, 3, 9, 15]
    );
}

#[test]
fn a_variable_means_its_value_where_it_is_used() {
    assert_eq!(
        bytes("x = 1\n.byte x, later, end-start\nx = x+1\nstart: .byte x\nend:\n.set later, x*3"),
        [1, 6, 1, 2]
    );
}

#[test]
fn data_and_alignment() {
    assert_eq!(
        bytes(
            ".asciz \"a\\n\"\n.balign 4, 7\n.fill 2, 2, 0x102\n.float -2\n.uleb128 300\n.sleb128 -2\n.org 16"
        ),
        [97, 10, 0, 7, 2, 1, 2, 1, 0, 0, 0, 0xc0, 0xac, 2, 0x7e, 0]
    );
    assert_eq!(bytes("s_endpgm\n.p2align 3"), bytes("s_endpgm\ns_nop 0"));
}

#[test]
fn comments_of_every_kind_are_skipped() {
    assert_eq!(
        bytes("# one\r\n.byte 1 ; two /*\r\n.byte /* three\n.byte 9 */ 2 // four\n.ascii \";\""),
        [1, 2, b';']
    );
}

#[test]
fn any_line_break_ends_a_comment() {
    assert_eq!(bytes("; a\r.byte 1 ; b\r\n.byte 2\n"), [1, 2]);
}

#[test]
fn macros_take_defaults_names_and_the_rest() {
    let text = ".macro put a, b=5, rest:vararg\n.byte \\a, \\b\n.ifnb \\rest\n.byte \\rest\n.endif\n.endm\nput 1\nput b=7, a=2\nput 1 + 2 4, 8, 9";
    assert_eq!(bytes(text), [1, 5, 2, 7, 3, 4, 8, 9]);
    assert_eq!(
        bytes(".macro down n\n.if \\n == 0\n.exitm\n.endif\n.byte \\n\ndown (\\n-1)\n.endm\ndown 3"),
        [3, 2, 1]
    );
    assert_eq!(bytes(".macro m\nl\\@: .byte 1\\()0\n.endm\nm\nm\n.byte l1-l0"), [10, 10, 1]);
    assert_eq!(bytes(".altmacro\n.macro m n\nv_mov_b32 v\\n, n\n.endm\nm %3*4"), bytes("v_mov_b32 v12, 12"));
}

#[test]
fn repetitions_nest() {
    assert_eq!(
        bytes(
            "i = 0\n.rept 2\n.irp x, 10, 20\n.byte \\x+i\n.endr\ni = i+1\n.endr\n.irpc c, 34\n.byte \\c\n.endr"
        ),
        [10, 20, 11, 21, 3, 4]
    );
}

#[test]
fn only_one_branch_of_a_conditional_is_read() {
    let text = ".if .amdgcn.gfx_generation_number >= 10\nnonsense\n.if 1\n.else\n.endif\n.elseif 1\n.byte 1\n.else\n.byte 2\n.endif\n.ifdef y\n.byte 3\n.endif";
    assert_eq!(bytes(text), [1]);
}

#[test]
fn addresses_become_relocations() {
    let object =
        object("gfx900", "s_add_u32 s0, s0, table@rel32@lo+4\n.rodata\ntable: .quad other+8\n.long other-.");
    let all = object.sections.iter().flat_map(|section| &section.relocations);
    let found: Vec<_> = all.map(|r| (r.offset, r.kind, &*object[r.symbol].name, r.addend)).collect();
    assert_eq!(
        found,
        [
            (4, RelocationKind::Rel32Lo, "table", 4),
            (0, RelocationKind::Abs64, "other", 8),
            (8, RelocationKind::Rel32, "other", 0)
        ]
    );
}

#[test]
fn a_descriptor_counts_the_registers_that_were_used() {
    let text = "k: v_mov_b32 v40, s17\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr\n\
                .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr\n.amdhsa_user_sgpr_dispatch_ptr 1\n.amdhsa_kernarg_size size\n.end_amdhsa_kernel\nsize = 24";
    let object = object("gfx900", text);
    let (_, symbol, descriptor) = object.kernels().next().unwrap();
    assert_eq!(
        [Field::VGPR_BLOCKS, Field::SGPR_BLOCKS, Field::USER_SGPR_COUNT].map(|field| descriptor.get(field)),
        [10, 2, 2]
    );
    assert_eq!((descriptor.kernarg_size, symbol.section), (24, SectionId::RODATA));
}

#[test]
fn faults_are_located() {
    for (text, expected) in [
        ("a:\na:", "a: => 'a' is already defined [it was defined here]"),
        (".byte 256", "256 => 256 does not fit in 8 bits"),
        (".long 1/0", "/0 => division by zero"),
        (".rept n\n.endr", "n => a number is needed here, but 'n' is not defined"),
        (".macro m\n.byte 1", ".macro m => this has no .endm"),
        (".if 1", ".if 1 => this conditional has no .endif"),
        (
            ".macro m x\n.byte \\x\n.endm\nm 300",
            "\\x => 300 does not fit in 8 bits [in this use of the macro]",
        ),
        (".macro m\nm\n.endm\nm", "m => macros and included files are nested more than 100 deep"),
        (".rept 1<<40\ns_nop 0\n.endr", ".rept 1<<40 => macros and repetitions expand to more than 128 MiB"),
        (
            "a = b\nb = a\n.long a",
            "a => this expression is defined in terms of itself, or is more than 400 operations deep",
        ),
        (
            "s_branch far\n.zero 1<<17\nfar:",
            "far => this label is 131076 bytes away; a branch reaches 128 KiB",
        ),
        (
            ".amdhsa_kernel k\n.end_amdhsa_kernel",
            ".amdhsa_kernel k => this kernel needs .amdhsa_next_free_vgpr",
        ),
        (
            ".amdhsa_kernel k\n.amdhsa_tg_split 1\n.end_amdhsa_kernel",
            ".amdhsa_tg_split 1 => gfx900 does not have .amdhsa_tg_split",
        ),
        (
            ".amdgpu_metadata\namdhsa.version: [1, 2]\n.end_amdgpu_metadata",
            ".amdgpu_metadata => this metadata lacks 'amdhsa.kernels'",
        ),
        (".include \"no such file\"", "\"no such file\" => cannot find the file 'no such file'"),
    ] {
        assert_eq!(error("gfx900", text), expected);
    }
}

#[test]
fn every_faulty_line_is_reported() {
    let assembly = run(target("gfx900"), "v_nop v0\ns_endpgm\n.bogus\ns_branch .Lmissing");
    assert_eq!(assembly.errors.iter().map(|error| error.loc.index()).collect::<Vec<_>>(), [6, 18, 34]);
}
