//! The table of builtins, and the page that is made from it.

use std::fmt::Write;

use wavesmith_cxx_builtin::BuiltinInfo;
use wavesmith_ir::Intrinsic;

const HEADING: &str = "# AMDGPU builtins

Each is called as `__builtin_amdgcn_NAME`. `wavesmith explain` names the processors that have one. An argument
marked `const` must be a constant, `*N` is a pointer into address space N, `xN` is a vector, and `any` is the
type of the first argument. A `texture` is an `__amdgpu_texture_t`. The prefetches are accepted and emit nothing. Where clang's
features allow a builtin on a chip that lacks its instruction, the back end refuses it.

This page is made from `crates/cxx-builtin/amdgcn.txt` by `UPDATE_DOCS=1 cargo test -p wavesmith-cxx-builtin`.

| Prototype | Features |
|---|---|
";

#[test]
fn every_builtin_is_found_and_names_a_real_intrinsic() {
    for info in BuiltinInfo::all() {
        assert_eq!(BuiltinInfo::named(&info.name()).map(|found| found.name()), Some(info.name()));
        assert_eq!(info.intrinsic().and_then(Intrinsic::from_name).map(Intrinsic::name), info.intrinsic());
    }
}

#[test]
fn the_reference_page_is_current() {
    let mut page = HEADING.to_owned();
    for info in BuiltinInfo::all().filter(BuiltinInfo::is_supported) {
        writeln!(
            page,
            "| `{}` | {} |",
            info.signature(),
            info.features().collect::<Vec<_>>().join(", ").replace('|', " or ")
        )
        .unwrap();
    }
    let others =
        BuiltinInfo::all().filter(|info| !info.is_supported()).map(|info| format!("- `{}`\n", info.name()));
    page += "\n## Not supported\n\nA call of one of these is an error, and `__has_builtin` gives 0.\n\n";
    page.extend(others);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/builtins.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap().lines().eq(page.lines()),
        "run this test with UPDATE_DOCS=1"
    );
}
