//! `hiprtcLinkState`. It takes wavesmith's relocatable objects, and LLVM IR, which it compiles to such objects.

use std::ffi::c_int;

use wavesmith::{CodeObject, Emit, Error, HipOptions, Language, Source, Target};
use wavesmith_object::{archive_members, bundled_entries};

use super::device;
use super::status::Status;
use crate::request::{usage, with_compiler};

const OBJECT: c_int = 3;
const BITCODE: c_int = 100;
const BUNDLED_BITCODE: c_int = 101;
const ARCHIVE_OF_BUNDLES: c_int = 102;

pub struct Linker {
    options: HipOptions,
    /// Each name and contents.
    inputs: Vec<(String, Vec<u8>)>,
    /// The client reads it in place until the linker is destroyed.
    code: Vec<u8>,
}

fn is_object(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF")
}

/// The entry of an offload bundle that suits the target. Any other file is itself.
fn unbundled<'a>(name: &str, file: &'a [u8], target: &Target) -> Result<&'a [u8], Error> {
    let Some(entries) = bundled_entries(file) else { return Ok(file) };
    let id = target.to_string();
    let suits = |entry: &[u8]| {
        let entry = String::from_utf8_lossy(entry);
        let own = entry.find("gfx").map(|start| &entry[start..]);
        own.is_some_and(|own| own.split(':').all(|part| id.split(':').any(|wanted| wanted == part)))
    };
    let found = entries.into_iter().find(|(entry, _)| suits(entry));
    Ok(found.ok_or_else(|| usage(format!("{name} has no code for {id}")))?.1)
}

impl Linker {
    pub fn new(arguments: &[String]) -> Result<Self, Status> {
        let options = device::parse(arguments).map_err(|_| Status::InvalidOption)?;
        Ok(Self { options, inputs: Vec::new(), code: Vec::new() })
    }

    pub fn add(&mut self, kind: c_int, name: &str, contents: Vec<u8>) -> Result<(), Status> {
        match kind {
            _ if contents.is_empty() => return Err(Status::InvalidInput),
            OBJECT | BITCODE | BUNDLED_BITCODE => self.inputs.push((name.into(), contents)),
            ARCHIVE_OF_BUNDLES => {
                let members = archive_members(&contents).ok_or(Status::InvalidInput)?;
                self.inputs.extend(members.into_iter().map(|member| (name.into(), member.into())));
            }
            _ => return Err(Status::InvalidInput),
        }
        Ok(())
    }

    /// The API has no log for linking, so what went wrong goes to standard error.
    pub fn complete(&mut self) -> Result<&[u8], Status> {
        self.code = self.link().map_err(|error| {
            _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{error}\n"));
            Status::Linking
        })?;
        Ok(&self.code)
    }

    fn link(&self) -> Result<Vec<u8>, Error> {
        let mut hip = self.options.clone();
        if !hip.names_processor()
            && let Some((_, object)) = self.inputs.iter().find(|(_, contents)| is_object(contents))
        {
            device::name_target(&mut hip, &CodeObject::read(object)?.target().to_string())?;
        }
        let target = device::target(&mut hip)?;
        let options = hip.options()?.emit(Emit::Object);
        let object = |(name, contents): &(String, Vec<u8>)| {
            let contents = unbundled(name, contents, &target)?;
            if is_object(contents) {
                return CodeObject::read(contents);
            }
            let source = Source::new(name, contents).language(Language::Llvm);
            CodeObject::read(with_compiler(|compiler| compiler.compile(&source, &target, &options))?.bytes())
        };
        CodeObject::link(&self.inputs.iter().map(object).collect::<Result<Vec<_>, _>>()?)
    }
}
