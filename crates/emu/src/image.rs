//! A code object as the runtime's loader lays it out in memory.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use wavesmith_isa::Target;
use wavesmith_object::{Document, Object, Relocation, RelocationKind, SectionKind, SymbolKind};
use wavesmith_support::{demangled, symbols_named};

use crate::descriptor::Descriptor;
use crate::limits::check_available;
use crate::source::SourceMap;

const MAX_IMAGE_BYTES: u64 = 1 << 31;

pub(crate) struct Function {
    pub name: String,
    pub range: Range<u64>,
}

pub(crate) struct Parameter {
    pub offset: usize,
    pub size: usize,
    pub kind: String,
    pub name: Option<String>,
    pub pointee_align: usize,
}

pub(crate) struct Kernel {
    pub name: String,
    pub descriptor_address: u64,
    pub kernarg_bytes: usize,
    max_workgroup_size: Option<u64>,
    pub required_workgroup_size: Option<Vec<u64>>,
    pub cluster_size: Option<Vec<u64>>,
    pub parameters: Vec<Parameter>,
}

pub(crate) struct Image {
    /// Indexed by address.
    pub bytes: Vec<u8>,
    pub code: Range<u64>,
    pub writable_from: usize,
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    /// The place of each kernel's symbol in `kernels`.
    pub kernel_numbers: HashMap<String, usize>,
    /// The symbol and the addresses of each variable.
    variables: Vec<(String, Range<u64>)>,
    pub printf_formats: Vec<String>,
    pub source_map: SourceMap,
    pub target: Target,
    pointers: Vec<(usize, u64)>,
}

impl Parameter {
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

impl Kernel {
    pub fn explicit_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.is_hidden())
    }

    /// Whether it has a parameter of this kind.
    pub fn takes(&self, kind: &str) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind == kind)
    }

    pub fn max_workgroup_size(&self, target: &Target) -> u32 {
        self.max_workgroup_size.unwrap_or(u64::MAX).min(target.max_workgroup_size().into()) as u32
    }

    /// `addresses` has the address of each symbol.
    fn read(addresses: &HashMap<&str, u64>, entry: &Document) -> Option<Self> {
        let text = |map: &Document, key| map.get(key).and_then(Document::as_str).map(String::from);
        let number = |map: &Document, key| map.get(key).and_then(Document::as_u64);
        let parameter = |map: &Document| {
            Some(Parameter {
                offset: number(map, ".offset")? as usize,
                size: number(map, ".size")? as usize,
                kind: text(map, ".value_kind")?,
                name: text(map, ".name"),
                pointee_align: number(map, ".pointee_align").unwrap_or(1) as usize,
            })
        };

        let sizes = |list: &Document| list.items().iter().filter_map(Document::as_u64).collect();
        Some(Self {
            name: text(entry, ".name")?,
            descriptor_address: *addresses.get(entry.get(".symbol")?.as_str()?)?,
            kernarg_bytes: number(entry, ".kernarg_segment_size")? as usize,
            max_workgroup_size: number(entry, ".max_flat_workgroup_size"),
            required_workgroup_size: entry.get(".reqd_workgroup_size").map(sizes),
            cluster_size: entry.get(".cluster_dims").map(sizes),
            parameters: entry
                .get(".args")
                .map_or(&[][..], Document::items)
                .iter()
                .map(parameter)
                .collect::<Option<_>>()?,
        })
    }
}

fn variables(object: &Object) -> Vec<(String, Range<u64>)> {
    let defined = object.symbols.iter().filter(|it| it.kind == SymbolKind::Object && it.section.is_some());
    let described = defined.filter(|symbol| !symbol.name.ends_with(".kd")).map(|symbol| {
        let start = object.address_of(symbol);
        (symbol.name.clone(), start..start.saturating_add(symbol.size))
    });
    described.collect()
}

/// Where the loader writes the address of what.
fn pointers(object: &Object) -> Result<Vec<(usize, u64)>, String> {
    let mut pointers = Vec::new();
    for section in &object.sections {
        for relocation in &section.relocations {
            let start = match (relocation.kind, object.symbols.get(relocation.symbol.index())) {
                (RelocationKind::Relative64, _) => 0,
                (RelocationKind::Abs64, Some(symbol)) if symbol.section.is_some() => {
                    object.address_of(symbol)
                }
                (RelocationKind::Abs64, Some(symbol)) => {
                    return Err(format!("the code object uses '{}' and does not define it", symbol.name));
                }
                (kind, _) => return Err(format!("the loader does not apply {} relocations", kind.name())),
            };
            let place = section.address.wrapping_add(relocation.offset);
            pointers.push((place as usize, start.wrapping_add_signed(relocation.addend)));
        }
    }
    Ok(pointers)
}

impl Image {
    /// The host memory that running it takes. Its bytes are held as contents, as the last writer of each word and
    /// as a relocated copy, and each word of code has a slot of four words for its decoded form.
    pub fn host_bytes(&self) -> u64 {
        3 * self.bytes.len() as u64 + 4 * (self.code.end - self.code.start)
    }

    pub fn load(file: &[u8]) -> Result<Self, String> {
        let object = Object::read(file).map_err(|error| error.to_string())?;
        if !object.linked {
            return Err("this is a relocatable object, and only a linked code object can run".into());
        }
        let mut bytes = Vec::new();
        let mut code = None::<Range<u64>>;
        let mut writable_from = usize::MAX;
        for section in object.sections.iter().filter(|it| it.kind != SectionKind::Unloaded && it.size() > 0) {
            let start = section.address;
            let end = section.address.saturating_add(section.size());
            if end > MAX_IMAGE_BYTES {
                return Err(format!(
                    "section {} ends beyond {} GiB, the emulator's limit",
                    section.name,
                    MAX_IMAGE_BYTES >> 30
                ));
            }
            check_available(end)?;
            bytes.reserve_exact((end as usize).saturating_sub(bytes.len()));
            bytes.resize(bytes.len().max(end as usize), 0);
            bytes[start as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
            match section.kind {
                SectionKind::Code => {
                    code = Some(code.map_or(start..end, |it| it.start.min(start)..it.end.max(end)))
                }
                SectionKind::Data | SectionKind::Zero => writable_from = writable_from.min(start as usize),
                _ => {}
            }
        }
        let code = code.unwrap_or_default();
        let mut functions: Vec<_> = (object.symbols.iter())
            .map(|symbol| (symbol, object.address_of(symbol)))
            .filter(|(symbol, start)| symbol.kind == SymbolKind::Function && code.contains(start))
            .map(|(symbol, start)| {
                let end =
                    if symbol.size == 0 { code.end } else { start.saturating_add(symbol.size).min(code.end) };
                Function { name: symbol.name.clone(), range: start..end }
            })
            .collect();
        functions.sort_by_key(|function| (function.range.start, Reverse(function.range.end)));
        // A function of no stated size reaches to the next one, and may so be empty.
        for index in 1..functions.len() {
            let next = functions[index].range.start;
            functions[index - 1].range.end = functions[index - 1].range.end.min(next);
        }
        let metadata = object.metadata_document().map_err(|error| error.to_string())?;
        let entries =
            metadata.as_ref().and_then(|it| it.get("amdhsa.kernels")).map_or(&[][..], Document::items);
        // In reverse, so that the first of two symbols with one name wins.
        let addresses =
            object.symbols.iter().rev().map(|it| (it.name.as_str(), object.address_of(it))).collect();
        let kernels = entries.iter().map(|entry| Kernel::read(&addresses, entry)).collect::<Option<Vec<_>>>();
        let kernels = kernels.ok_or("the metadata of a kernel is incomplete")?;
        let formats =
            metadata.as_ref().and_then(|it| it.get("amdhsa.printf")).map_or(&[][..], Document::items);
        Ok(Self {
            printf_formats: formats.iter().filter_map(Document::as_str).map(String::from).collect(),
            bytes,
            code,
            writable_from,
            functions,
            kernel_numbers: kernels.iter().zip(0..).map(|(kernel, at)| (kernel.name.clone(), at)).collect(),
            kernels,
            variables: variables(&object),
            source_map: SourceMap::new(&object),
            target: object.target,
            pointers: pointers(&object)?,
        })
    }

    /// Links an object that will be mapped at `base`. Shaders hold whole addresses in their code, which
    /// a driver fills in and a code object cannot have.
    pub fn link(mut object: Object, base: u64) -> Result<Self, String> {
        let mut addresses = Vec::new();
        for section in object.sections.iter_mut().filter(|it| it.kind != SectionKind::Unloaded) {
            let is_half =
                |it: &mut Relocation| matches!(it.kind, RelocationKind::Abs32Lo | RelocationKind::Abs32Hi);
            addresses
                .extend(section.relocations.extract_if(.., is_half).map(|it| (section.name.clone(), it)));
        }
        let file = object.write_hsaco().map_err(|error| error.to_string())?;
        let mut image = Self::load(&file)?;
        let linked = Object::read(&file).map_err(|error| error.to_string())?;
        let start = |name: &str| linked.sections.iter().find(|it| it.name == name).map_or(0, |it| it.address);
        for (section, relocation) in addresses {
            let symbol = &object[relocation.symbol];
            let home = object.sections.get(symbol.section.index());
            let home =
                home.ok_or_else(|| format!("the object uses '{}' and does not define it", symbol.name))?;
            let address =
                (base + start(&home.name)).wrapping_add(symbol.offset).wrapping_add_signed(relocation.addend);
            let half = (address >> if relocation.kind == RelocationKind::Abs32Hi { 32 } else { 0 }) as u32;
            let place = image.bytes.get_mut(start(&section).saturating_add(relocation.offset) as usize..);
            *place
                .and_then(|bytes| bytes.first_chunk_mut())
                .ok_or("a relocation lies outside the object")? = half.to_le_bytes();
        }
        Ok(image)
    }

    /// The addresses of the variable that `name` means.
    pub fn variable(&self, name: &str) -> Result<Range<u64>, String> {
        let symbols = Vec::from_iter(self.variables.iter().map(|(symbol, _)| symbol.as_str()));
        match symbols_named(name, &symbols)[..] {
            [only] if self.variables[only].1.end <= self.bytes.len() as u64 => {
                Ok(self.variables[only].1.clone())
            }
            [_, _, ..] => Err(format!("'{name}' could be several variables; give its symbol")),
            _ => Err(format!("the code object has no variable named '{name}'")),
        }
    }

    /// The number of the kernel that `name` means, or of the only one.
    pub fn kernel(&self, name: Option<&str>) -> Result<usize, String> {
        if let Some(&exact) = name.and_then(|name| self.kernel_numbers.get(name)) {
            return Ok(exact);
        }

        let symbols = Vec::from_iter(self.kernels.iter().map(|kernel| kernel.name.as_str()));
        let all = Vec::from_iter(0..symbols.len());
        let meant = name.map_or_else(|| all.clone(), |name| symbols_named(name, &symbols));
        let list = |indices: &[usize]| {
            Vec::from_iter(indices.iter().map(|&index| demangled(symbols[index]))).join(", ")
        };
        Err(match (name, &meant[..]) {
            (_, &[only]) => return Ok(only),
            _ if symbols.is_empty() => "the code object has no kernel".into(),
            (Some(name), []) => {
                format!("there is no kernel named '{name}'; the code object has {}", list(&all))
            }
            (Some(name), several) => format!("'{name}' could be any of {}", list(several)),
            (None, _) => format!("name one of the code object's kernels: {}", list(&all)),
        })
    }

    pub fn descriptor(&self, kernel: &Kernel) -> Result<Descriptor, String> {
        let bytes =
            self.bytes.get(kernel.descriptor_address as usize..).and_then(|bytes| bytes.first_chunk());
        Ok(Descriptor::read(bytes.ok_or("the kernel descriptor lies outside the code object")?, self.target))
    }

    /// The bytes as they are when mapped at `base`.
    pub fn relocated(&self, base: u64) -> Result<Vec<u8>, String> {
        let mut bytes = self.bytes.clone();
        for &(offset, address) in &self.pointers {
            let place = bytes.get_mut(offset..).and_then(|bytes| bytes.first_chunk_mut());
            *place.ok_or("a relocation lies outside the code object")? =
                base.wrapping_add(address).to_le_bytes();
        }
        Ok(bytes)
    }

    pub fn function_at(&self, address: u64) -> Option<&Function> {
        self.functions[..self.functions.partition_point(|function| function.range.start <= address)].last()
    }

    /// An address as a symbol and an offset.
    pub fn describe(&self, address: u64) -> String {
        match self.function_at(address) {
            Some(function) => format!("{}+{:#x}", demangled(&function.name), address - function.range.start),
            None => "?".into(),
        }
    }
}
