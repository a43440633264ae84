//! `wavesmith info`.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;
use wavesmith::{CodeObject, Kernel};
use wavesmith_support::demangled;

use super::status::Reported;
use super::{input, output};
use crate::error::printable;

/// Show each kernel's arguments, registers, memory and occupancy
#[derive(clap::Args)]
pub struct Arguments {
    /// A code object, a relocatable object or an offload bundle
    file: PathBuf,
    /// Print a JSON array with an element for each code object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let objects: Vec<(CodeObject, Vec<Kernel>)> = input::parsed(&arguments.file, |bytes| {
        CodeObject::read_all(bytes)?
            .into_iter()
            .map(|object| object.kernels().map(|kernels| (object, kernels)))
            .collect()
    })?;
    let text = if arguments.json {
        format!(
            "{:#}\n",
            objects.iter().map(|(object, kernels)| as_json(object, kernels)).collect::<serde_json::Value>()
        )
    } else {
        objects.iter().map(|(object, kernels)| as_text(object, kernels)).collect::<Vec<_>>().join("\n")
    };
    Ok(output::print(text)?)
}

fn as_json(object: &CodeObject, kernels: &[Kernel]) -> serde_json::Value {
    let kernels = kernels.iter().map(|kernel| {
        let arguments = kernel.arguments.iter().map(|argument| {
            json!({
                "name": argument.name, "type": argument.type_name, "kind": argument.kind,
                "offset": argument.offset, "size": argument.size,
            })
        });
        json!({
            "name": kernel.name, "demangled_name": demangled(&kernel.name),
            "arguments": Vec::from_iter(arguments), "arguments_size": kernel.arguments_size,
            "code_size": kernel.code_size, "wave_size": kernel.wave_size, "max_workgroup_size": kernel.max_workgroup_size,
            "vgprs": kernel.vgprs, "agprs": kernel.agprs, "sgprs": kernel.sgprs, "lds_size": kernel.lds_size,
            "scratch_size": kernel.scratch_size, "has_dynamic_stack": kernel.has_dynamic_stack,
            "occupancy": kernel.occupancy, "limited_by": kernel.limited_by,
        })
    });
    json!({ "target": object.target().to_string(), "version": object.version(), "kernels": Vec::from_iter(kernels) })
}

fn as_text(object: &CodeObject, kernels: &[Kernel]) -> String {
    let target = object.target();
    let count = kernels.len();
    let mut text = format!(
        "{target}, code object version {}, {count} kernel{}\n",
        object.version(),
        if count == 1 { "" } else { "s" }
    );
    for kernel in kernels {
        let agprs = if kernel.agprs == 0 { String::new() } else { format!(" ({} AGPRs)", kernel.agprs) };
        let stack = if kernel.has_dynamic_stack { ", and a dynamic stack" } else { "" };
        let name = demangled(&kernel.name);
        _ = writeln!(text, "\n{}", printable(&name));
        if name != kernel.name {
            _ = writeln!(text, "  {:11}{}", "symbol", printable(&kernel.name));
        }
        for (label, value) in [
            ("code", format!("{} bytes, wave{}", kernel.code_size, kernel.wave_size)),
            ("workgroup", format!("at most {} work-items", kernel.max_workgroup_size)),
            ("registers", format!("{} VGPRs{agprs}, {} SGPRs", kernel.vgprs, kernel.sgprs)),
            ("LDS", format!("{} bytes", kernel.lds_size)),
            ("scratch", format!("{} bytes a work-item{stack}", kernel.scratch_size)),
            (
                "occupancy",
                format!(
                    "{} of {} waves a SIMD, limited by {}",
                    kernel.occupancy,
                    target.max_occupancy(),
                    kernel.limited_by
                ),
            ),
            ("arguments", format!("{} bytes", kernel.arguments_size)),
        ] {
            _ = writeln!(text, "  {label:11}{value}");
        }
        for argument in &kernel.arguments {
            let source: Vec<_> =
                argument.type_name.iter().chain(&argument.name).map(String::as_str).collect();
            let line = format!(
                "    at {:<5}{:>3} bytes  {:24}{}",
                argument.offset,
                argument.size,
                argument.kind,
                source.join(" ")
            );
            _ = writeln!(text, "{}", printable(line.trim_end()));
        }
    }
    text
}
