//! Reading, listing and linking code objects.

use wavesmith_isa::{Feature, Limit};
use wavesmith_object::{Document, Field, KernelDescriptor, Object};

use crate::error::printable;
use crate::file_kind::not_a_code_object;
use crate::guard::guarded;
use crate::{Diagnostic, Error, ErrorKind, Output, Target};

/// A linked code object or a relocatable one, whoever made it.
#[derive(Clone, Debug)]
pub struct CodeObject(Object);

/// What a kernel needs to run. Counts come from its metadata, or else from its descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name of its function.
    pub name: String,
    /// In order, with the hidden ones that the runtime fills in.
    pub arguments: Vec<KernelArgument>,
    /// The bytes of all arguments.
    pub arguments_size: u32,
    /// The bytes of its function, without the functions that it calls.
    pub code_size: u64,
    /// 32 or 64.
    pub wave_size: u32,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u32,
    /// With the AGPRs, where they share a register file.
    pub vgprs: u32,
    /// The accumulation registers of matrix instructions.
    pub agprs: u32,
    /// With `vcc` and the other special ones.
    pub sgprs: u32,
    /// The bytes of LDS for each workgroup, without what a launch adds.
    pub lds_size: u32,
    /// The bytes of scratch memory for each work-item.
    pub scratch_size: u32,
    /// Whether it may need more scratch memory than that.
    pub has_dynamic_stack: bool,
    /// The waves that fit on one SIMD, at the largest workgroup size.
    pub occupancy: u32,
    /// What keeps more waves from fitting: `vgprs`, `sgprs`, `lds`, `workgroup size` or `hardware`.
    pub limited_by: &'static str,
}

/// One argument of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelArgument {
    /// Its name in the source, if that is recorded.
    pub name: Option<String>,
    /// Its type in the source, if that is recorded.
    pub type_name: Option<String>,
    /// The metadata's `.value_kind`, such as `global_buffer` or `hidden_block_count_x`.
    pub kind: String,
    /// In bytes from the first argument.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

fn input_error(error: wavesmith_object::Error) -> Error {
    Error::new(ErrorKind::Input, printable(&error.to_string()))
}

impl CodeObject {
    /// Reads the ELF file of one code object.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        guarded("the ELF reader", || {
            Object::read(bytes).map(Self).map_err(|error| not_a_code_object(bytes, error))
        })
    }

    /// Reads a code object, or each one in a clang offload bundle or in a program that holds bundles.
    pub fn read_all(bytes: &[u8]) -> Result<Vec<Self>, Error> {
        guarded("the ELF reader", || match wavesmith_object::code_objects(bytes) {
            Ok(objects) => Ok(objects.into_iter().map(Self).collect()),
            Err(error @ wavesmith_object::Error::NotCodeObject) => Err(not_a_code_object(bytes, error)),
            Err(error) => Err(input_error(error)),
        })
    }

    /// Links relocatable objects into the bytes of one code object. Each kernel gets the registers, the stack
    /// and the LDS of what it calls in the other objects.
    pub fn link(objects: &[Self]) -> Result<Vec<u8>, Error> {
        Self::link_with_warnings(objects).map(Output::into_bytes)
    }

    /// Like [`CodeObject::link`], and also says where a callee's needs had to be assumed.
    pub fn link_with_warnings(objects: &[Self]) -> Result<Output, Error> {
        if objects.is_empty() {
            return Err(Error::new(ErrorKind::Usage, "there is nothing to link"));
        }
        let objects = Vec::from_iter(objects.iter().map(|object| &object.0));
        let (bytes, warnings) =
            guarded("the linker", || wavesmith_object::link(&objects).map_err(input_error))?;
        let warnings = warnings.iter().map(|warning| Diagnostic::warning(printable(warning)));
        Ok(Output::new(bytes, warnings.collect(), Vec::new()))
    }

    /// What it was made for. Each kernel has its own wave size.
    pub fn target(&self) -> Target {
        Target::from_isa(self.0.target, self.0.os)
    }

    /// The code object version: 4, 5 or 6.
    pub fn version(&self) -> u32 {
        self.0.version.into()
    }

    /// Assembly text, with labels, descriptors and metadata, that assembles back to the same code.
    pub fn listing(&self) -> String {
        wavesmith_asm::listing(&self.0)
    }

    /// Its kernels, in the order of their descriptors.
    pub fn kernels(&self) -> Result<Vec<Kernel>, Error> {
        guarded("the metadata reader", || self.read_kernels())
    }

    fn read_kernels(&self) -> Result<Vec<Kernel>, Error> {
        let document = self.0.metadata_document().map_err(input_error)?;
        let described = document
            .as_ref()
            .and_then(|document| document.get("amdhsa.kernels"))
            .map_or(&[][..], Document::items);
        let mut kernels: Vec<_> = self.0.kernels().collect();
        kernels.sort_by_key(|(_, symbol, _)| (symbol.section, symbol.offset));
        let kernels = kernels.into_iter().map(|(name, symbol, descriptor)| {
            let metadata =
                described.iter().find(|entry| text(entry, ".symbol").as_ref() == Some(&symbol.name));
            self.kernel(name, &descriptor, metadata.unwrap_or(&Document::Nil))
        });
        Ok(kernels.collect())
    }

    fn kernel(&self, name: &str, descriptor: &KernelDescriptor, metadata: &Document) -> Kernel {
        let target = wavesmith_asm::kernel_target(descriptor, &self.0.target);
        let target = target.with_feature(Feature::CuMode, descriptor.get(Field::WGP_MODE) == 0);
        let allocated_vgprs = wavesmith_asm::allocated_vgprs(descriptor, &target);
        let allocated_sgprs = (descriptor.get(Field::SGPR_BLOCKS) + 1) * target.sgpr_descriptor_granule();
        let sgprs = number(metadata, ".sgpr_count").unwrap_or(allocated_sgprs);
        let max_workgroup_size =
            number(metadata, ".max_flat_workgroup_size").unwrap_or(target.max_workgroup_size());
        let (occupancy, limit) = target.occupancy_and_limit(
            allocated_vgprs,
            sgprs,
            descriptor.group_segment_size,
            max_workgroup_size,
        );
        let arguments =
            metadata.get(".args").map_or(&[][..], Document::items).iter().map(|argument| KernelArgument {
                name: text(argument, ".name"),
                type_name: text(argument, ".type_name"),
                kind: text(argument, ".value_kind").unwrap_or_default(),
                offset: number(argument, ".offset").unwrap_or(0),
                size: number(argument, ".size").unwrap_or(0),
            });
        Kernel {
            name: name.into(),
            arguments: arguments.collect(),
            arguments_size: number(metadata, ".kernarg_segment_size").unwrap_or(descriptor.kernarg_size),
            code_size: self.0.find_symbol(name).map_or(0, |code| self.0[code].size),
            wave_size: target.wave_size(),
            max_workgroup_size,
            vgprs: number(metadata, ".vgpr_count").unwrap_or(allocated_vgprs),
            agprs: number(metadata, ".agpr_count").unwrap_or(0),
            sgprs,
            lds_size: descriptor.group_segment_size,
            scratch_size: descriptor.private_segment_size,
            has_dynamic_stack: descriptor.get(Field::USES_DYNAMIC_STACK) != 0,
            occupancy,
            limited_by: match limit {
                Limit::Hardware => "hardware",
                Limit::Vgprs => "vgprs",
                Limit::Sgprs => "sgprs",
                Limit::Lds => "lds",
                Limit::WorkgroupSize => "workgroup size",
            },
        }
    }
}

fn number(map: &Document, key: &str) -> Option<u32> {
    map.get(key)?.as_u64()?.try_into().ok()
}

fn text(map: &Document, key: &str) -> Option<String> {
    map.get(key)?.as_str().map(String::from)
}
