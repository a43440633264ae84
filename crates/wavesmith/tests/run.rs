//! `wavesmith run`, as a user calls it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

const SCALE: &str = "
define amdgpu_kernel void @scale(ptr addrspace(1) %to, ptr addrspace(1) %from, float %factor) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr float, ptr addrspace(1) %from, i32 %item
  %value = load float, ptr addrspace(1) %source
  %scaled = fmul float %value, %factor
  %target = getelementptr float, ptr addrspace(1) %to, i32 %item
  store float %scaled, ptr addrspace(1) %target
  ret void
}";

struct Folder(PathBuf);

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

impl Folder {
    /// Holds `scale.ll` and `x.bin`, which is 1, 2, 3, 4.
    fn new(name: &str) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("run").join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("scale.ll"), SCALE).unwrap();
        fs::write(path.join("x.bin"), floats(&[1.0, 2.0, 3.0, 4.0])).unwrap();
        Self(path)
    }

    /// The exit status, and standard output followed by standard error.
    fn wavesmith(&self, line: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
        let done = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        (done.status.code().unwrap(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
    }

    fn run(&self, arguments: &str) -> (i32, String) {
        self.wavesmith(&format!("run scale.ll --mcpu gfx1100 {arguments}"))
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }
}

#[test]
fn ir_assembly_and_code_objects_all_run() {
    let folder = Folder::new("inputs");
    assert_eq!(folder.wavesmith("compile scale.ll --mcpu gfx942 -o scale.hsaco").0, 0);
    assert_eq!(folder.wavesmith("compile scale.ll --mcpu gfx1100 --emit asm -o scale.s").0, 0);
    for input in ["scale.ll --mcpu gfx1100", "scale.hsaco", "scale.s"] {
        let printed = folder.wavesmith(&format!("run {input} --block 4 out=-:2x2xf32 in=x.bin f32=1.5"));
        assert_eq!(printed, (0, "1.5 3.0\n4.5 6.0\n".into()), "{input}");
    }
}

#[test]
fn npy_files_keep_their_header() {
    let folder = Folder::new("npy");
    assert_eq!(folder.run("--block 4 out=y.npy:4xf32 in=x.bin f32=2").0, 0);
    let before = folder.read("y.npy");
    assert_eq!(folder.run("--block 2 inout=y.npy in=y.npy f32=10 --stats stats.json").0, 0);
    let header = &before[..before.len() - 16];
    assert_eq!(folder.read("y.npy"), [header, &floats(&[20.0, 40.0, 6.0, 8.0])].concat());
    assert!(folder.read("stats.json").starts_with(b"{\"instructions\": "));
}

#[test]
fn a_fault_exits_with_3_and_changes_no_file() {
    let folder = Folder::new("fault");
    let (status, text) = folder.run("--block 5 inout=x.bin out=y.bin:20 f32=2");
    assert_eq!(status, 3);
    assert!(
        text.contains("offset 16 of argument 0 (to), which has 16 bytes") && text.contains("lane 4"),
        "{text}"
    );
    assert_eq!(folder.read("x.bin"), floats(&[1.0, 2.0, 3.0, 4.0]));
    assert!(!folder.0.join("y.bin").exists());
}

#[test]
fn bad_input_and_bad_usage_have_their_own_status() {
    let folder = Folder::new("errors");
    fs::write(folder.0.join("text.npy"), "1 2 3").unwrap();
    for (arguments, status, part) in [
        ("inout=x.bin in=missing.bin f32=1", 1, "cannot read missing.bin"),
        ("inout=x.bin in=text.npy f32=1", 1, "cannot read text.npy"),
        ("inout=x.bin in=x.bin", 1, "takes 3 arguments, not 2"),
        ("inout=x.bin in=x.bin f64=1", 1, "has 4 bytes"),
        ("out=nowhere/y.bin:16 in=x.bin f32=1", 1, "cannot write nowhere/y.bin"),
        ("inout=x.bin inout=./x.bin f32=1", 2, "named twice"),
        ("out=scale.ll:16 in=x.bin f32=1", 2, "named twice"),
        ("inout=x.bin in=x.bin 1.5", 2, "f32=1.5"),
        ("--grid 0 inout=x.bin in=x.bin f32=1", 2, "above zero"),
    ] {
        let (actual, text) = folder.run(arguments);
        assert!(actual == status && text.contains(part), "{arguments}: {actual}: {text}");
    }
    assert!(folder.wavesmith("run scale.ll").1.contains("give --mcpu"));
}
