//! Writes clang offload bundles, from which the HIP runtime picks the code for its device.

use crate::{CodeObject, Error, ErrorKind};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// The format wants an entry for the host, which is empty and is never looked at.
const HOST: &str = "host-x86_64-unknown-linux-gnu-";
const ALIGNMENT: usize = 4096;

/// Joins code objects for different targets into a clang offload bundle.
///
/// As in clang, if one target id of a processor sets a feature such as `xnack`, then each must.
pub fn bundle(code_objects: &[impl AsRef<[u8]>]) -> Result<Vec<u8>, Error> {
    let mut entries = vec![(HOST.to_owned(), &[][..])];
    let mut ids = Vec::<String>::new();
    for bytes in code_objects {
        let target = CodeObject::read(bytes.as_ref())?.target();
        let id = target.to_string();
        let settings = |id: &str| id.replace([':', '+', '-'], "");
        let clashes = |other: &&String| {
            **other == id
                || other.split(':').next() == Some(target.processor()) && settings(other) != settings(&id)
        };
        if let Some(other) = ids.iter().find(clashes) {
            let message = format!("a runtime could not choose between {other} and {id} in one bundle");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        entries.push((format!("hipv4-amdgcn-amd-{}--{id}", target.os.name()), bytes.as_ref()));
        ids.push(id);
    }
    if ids.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "there is nothing to bundle"));
    }
    let number = |value: usize| (value as u64).to_le_bytes();
    let mut heading = [MAGIC, &number(entries.len())].concat();
    let mut file = vec![0; heading.len() + entries.iter().map(|(name, _)| 24 + name.len()).sum::<usize>()];
    for (name, bytes) in entries {
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        heading
            .extend([file.len(), bytes.len(), name.len()].into_iter().flat_map(number).chain(name.bytes()));
        file.extend(bytes);
    }
    file[..heading.len()].copy_from_slice(&heading);
    Ok(file)
}
