//! The `wavesmith` command, as a user calls it.

mod assembly;
mod compile;
mod drop_in;
#[cfg(target_os = "linux")]
mod extremes;
#[cfg(target_os = "linux")]
mod failed_writes;
mod hipcc;
mod inputs;
mod internal_errors;
mod limits;
mod link;
mod options;
mod run;
mod walkthrough;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const WAVESMITH: &str = env!("CARGO_BIN_EXE_wavesmith");

/// The exit status, standard output and standard error.
type Outcome = (i32, String, String);

/// Where the commands of one test run.
struct Folder(PathBuf);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let test = std::thread::current().name().unwrap().replace("::", "/");
        let folder = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("commands").join(test));
        _ = fs::remove_dir_all(&folder.0);
        fs::create_dir_all(&folder.0).unwrap();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.0.join(name).parent().unwrap()).unwrap();
        fs::write(self.0.join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    /// A process that a signal ends has the status -1.
    fn finish(&self, command: &mut Command, input: &[u8]) -> Outcome {
        command.current_dir(&self.0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A refused command does not read its input.
        _ = child.stdin.take().unwrap().write_all(input);
        let done = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (done.status.code().unwrap_or(-1), text(done.stdout), text(done.stderr))
    }

    fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Outcome {
        self.finish(Command::new(WAVESMITH).args(line.split(' ')), input.as_ref())
    }

    fn run(&self, line: &str) -> Outcome {
        self.feed(line, "")
    }

    /// Runs a script in which `$0` is the command.
    #[cfg(target_os = "linux")]
    fn shell(&self, script: &str) -> Outcome {
        self.finish(Command::new("sh").args(["-c", script, WAVESMITH]), b"")
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let (status, out, errors) = self.run(line);
        assert_eq!((status, &*errors), (0, ""), "{line}");
        out
    }

    #[track_caller]
    fn fail(&self, line: &str, status: i32, words: &str) {
        assert_refused(self.run(line), status, words);
    }
}

#[track_caller]
fn assert_refused((actual, _, errors): Outcome, status: i32, words: &str) {
    assert!(
        actual == status && errors.contains(words),
        "expected {status} and '{words}', not {actual}: {errors}"
    );
}
