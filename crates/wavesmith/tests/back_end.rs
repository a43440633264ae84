//! File tests of the back end. Each `back_end/*.ll` starts with `; After PASS on CPU`, and its `.out`
//! twin holds what that pass prints. `WAVESMITH_BLESS=1` rewrites those.

use std::fs;

use wavesmith::{Compiler, Options, Source, Target};

#[test]
fn each_pass_prints_what_is_expected() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/back_end"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "ll")) {
        let input = fs::read_to_string(&path).unwrap();
        let [_, _, pass, _, cpu] = input.lines().next().unwrap().split(' ').collect::<Vec<_>>()[..] else {
            panic!("{} lacks its first line", path.display());
        };
        let options = Options::new().verify(true).print_after(pass);
        let output = Compiler::new()
            .compile(&Source::new("test.ll", &input), &Target::new(cpu).unwrap(), &options)
            .unwrap();
        if std::env::var_os("WAVESMITH_BLESS").is_some() {
            fs::write(path.with_extension("out"), output.trace()).unwrap();
        }
        assert_eq!(
            output.trace(),
            fs::read_to_string(path.with_extension("out")).unwrap(),
            "for {}",
            path.display()
        );
    }
}
