//! Turns the text files in `table/` into the static arrays that `src/table/mod.rs` includes.

mod emit;
#[path = "../src/table/hash.rs"]
mod hash;
mod parse;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=table");
    let mut paths =
        fs::read_dir("table")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let mut rows = Vec::new();
    for path in paths {
        for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
            if !line.trim().is_empty() && !line.starts_with('#') {
                rows.push(
                    parse::row(line).map_err(|why| format!("{}:{}: {why}", path.display(), index + 1))?,
                );
            }
        }
    }
    // `Op::default()` is row 0, and `Op::from_name` searches the rest by halves.
    rows.sort_by_key(|row| (row.name != "s_nop", row.name.clone()));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (name, contents) in emit::files(&rows)? {
        fs::write(out.join(name), contents)?;
    }
    Ok(())
}
