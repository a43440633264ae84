//! Rules for make, which say what an output was made from.

use std::collections::HashSet;
use std::path::Path;

use wavesmith::Output;

#[derive(Default)]
pub struct Rule {
    /// As make spells them. With none, the target is the output.
    pub targets: Vec<String>,
    /// Each header also gets an empty rule, so that make goes on once it has been deleted.
    pub has_phony_headers: bool,
}

fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}

impl Rule {
    pub fn add_target(&mut self, path: &Path) {
        self.targets.push(escaped(path));
    }

    pub fn text(&self, output: &Path, input: &Path, compiled: &[Output]) -> String {
        let mut seen = HashSet::new();
        let included = compiled.iter().flat_map(Output::included_files).filter(|&path| seen.insert(path));
        let inputs = Vec::from_iter([input].into_iter().chain(included.map(AsRef::as_ref)).map(escaped));
        let targets = if self.targets.is_empty() { escaped(output) } else { self.targets.join(" ") };
        let mut text = format!("{targets}: {}\n", inputs.join(" \\\n  "));
        if self.has_phony_headers {
            text.extend(inputs[1..].iter().map(|header| format!("\n{header}:\n")));
        }
        text
    }
}
