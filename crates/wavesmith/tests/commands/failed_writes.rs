//! A full disk, a closed pipe and a kill. A limit on the size of files stands in for the first and the last:
//! passing it kills the process in the middle of a write, or fails the write if the signal is ignored.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::assert_refused;
use crate::run::{floats, folder};

const FULL: &str = "trap '' XFSZ; ulimit -f 1; exec $0";
const KILLED: &str = "ulimit -c 0; ulimit -f 1; exec $0";
const RUN: &str = "run scale.ll --mcpu gfx1100 --block 4";

#[test]
fn a_full_disk_or_a_kill_changes_no_file() {
    let folder = folder();
    folder.succeed("compile scale.ll --mcpu gfx1100 --emit obj -o scale.o");
    folder.succeed("disasm scale.o -o scale.s");
    folder.write("big.bin", floats(&[1.0; 1024]));
    folder.write("old", "old");
    let state = || (folder.file_count(), ["old", "x.bin", "big.bin"].map(|name| folder.read(name)));
    let before = state();
    for line in [
        "compile scale.ll --mcpu gfx1100 -o new",
        "compile scale.ll --mcpu gfx1100 -o old",
        "llc scale.ll -march=amdgcn -mcpu=gfx1100 -o old",
        "asm scale.s -o old",
        "link scale.o -o old",
        "disasm scale.o -o old",
        "report scale.o -o old",
        &format!("{RUN} inout=big.bin in=x.bin f32=2"),
        // The first result fits, and must not be kept without the second.
        &format!("{RUN} inout=x.bin out=new:4096 f32=2"),
    ] {
        assert_refused(folder.shell(&format!("{FULL} {line}")), 1, "cannot write");
        assert!(state() == before, "{line}");
        assert_eq!(folder.shell(&format!("{KILLED} {line}")).0, -1);
        assert!(state() == before, "{line}");
    }
}

#[test]
fn an_inout_file_waits_for_what_goes_to_a_device() {
    let folder = folder();
    assert_refused(
        folder.shell(&format!("$0 {RUN} inout=x.bin out=-:16 f32=2 >/dev/full")),
        1,
        "standard output",
    );
    folder.fail(&format!("{RUN} inout=x.bin in=x.bin f32=2 --stats /dev/full"), 1, "No space left");
    assert_eq!(folder.read("x.bin"), floats(&[1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn a_closed_pipe_is_no_failure_and_the_files_are_whole() {
    let folder = folder();
    let line = format!("($0 {RUN} inout=x.bin out=-:1000000 f32=2 --trace; echo $? >&2) | true");
    assert_eq!(folder.shell(&line), (0, String::new(), "0\n".into()));
    assert_eq!(folder.read("x.bin"), [0; 16]);
}

#[test]
fn a_file_behind_standard_output_is_not_replaced() {
    let folder = folder();
    folder
        .shell("(echo first; $0 compile scale.ll --mcpu gfx942 --emit asm -o /dev/stdout; echo last) > log");
    let log = folder.text("log");
    assert!(log.starts_with("first") && log.contains("s_endpgm") && log.ends_with("last\n"));
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_its_link() {
    let folder = folder();
    let file = folder.0.join("x.bin");
    let link = folder.0.join("link");
    fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
    symlink("x.bin", &link).unwrap();
    for name in ["x.bin", "link"] {
        folder.succeed(&format!("{RUN} inout={name} in=x.bin f32=2"));
    }
    assert_eq!(folder.read("x.bin"), floats(&[4.0, 8.0, 12.0, 16.0]));
    assert!(link.is_symlink() && file.metadata().unwrap().permissions().mode() & 0o777 == 0o600);
    assert_eq!(folder.file_count(), 3);
}
