//! What the runtime is told about each kernel, written straight to MessagePack.

use std::borrow::Cow;

use wavesmith_isa::{Feature, Target};

use crate::document::Packer;
use crate::{Field, KernelDescriptor};

#[derive(Clone, Debug, Default)]
pub enum Metadata {
    #[default]
    None,
    /// Gathered by [`Object::add_kernel`](crate::Object::add_kernel); the target and version are added on writing.
    Kernels(KernelList),
    /// A whole document.
    Encoded(Vec<u8>),
}

#[derive(Clone, Debug, Default)]
pub struct KernelList {
    count: usize,
    packed: Packer,
    /// The entries of `amdhsa.printf`.
    pub printf: Vec<String>,
}

/// What the descriptor does not say already. Segment sizes, the wave size, the workgroup mode and
/// the dynamic stack come from there, so that the two cannot disagree.
#[derive(Clone, Debug, Default)]
pub struct KernelMetadata<'a> {
    pub arguments: Vec<Argument<'a>>,
    /// The largest alignment of any argument.
    pub kernarg_align: u32,
    /// With VCC and the other reserved ones.
    pub sgprs: u32,
    /// With the AGPRs, where they share a file.
    pub vgprs: u32,
    /// None on processors that have no AGPRs.
    pub agprs: Option<u32>,
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
    pub max_flat_workgroup_size: u32,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub max_workgroups: Option<[u32; 3]>,
    pub cluster_size: Option<[u32; 3]>,
    pub uniform_workgroup_size: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Argument<'a> {
    /// May be empty, as may `type_name`.
    pub name: &'a str,
    pub type_name: &'a str,
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum ArgumentKind {
    #[default]
    ByValue,
    /// A pointer into the address space of this number; `align` is its pointee's, for LDS.
    Pointer { space: u8, align: u32 },
    /// An OpenCL object that the runtime passes, by its `.value_kind`.
    Object(&'static str),
    /// The whole `.value_kind`.
    Hidden(&'static str),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const RESTRICT = 1 << 1;
        const VOLATILE = 1 << 2;
        const PIPE = 1 << 3;
        /// The kernel only reads through this pointer, which aliases no other.
        const ONLY_READ = 1 << 4;
/// An image's access qualifier allows this.
const READABLE = 1 << 5;
const WRITABLE = 1 << 6;
    }

    /// The hidden arguments that a runtime fills only when they are listed.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Hidden: u16 {
        const PRINTF = 1;
        const HOSTCALL = 1 << 1;
        const MULTIGRID_SYNC = 1 << 2;
        const HEAP = 1 << 3;
        const DEFAULT_QUEUE = 1 << 4;
        const COMPLETION_ACTION = 1 << 5;
        const DYNAMIC_LDS_SIZE = 1 << 6;
        const APERTURES = 1 << 7;
        const QUEUE = 1 << 8;
    }
}

impl Qualifiers {
    /// From OpenCL's words, such as `restrict const`.
    pub fn parse(words: &str) -> Self {
        let flag = |word| match word {
            "const" => Self::CONST,
            "restrict" => Self::RESTRICT,
            "volatile" => Self::VOLATILE,
            "pipe" => Self::PIPE,
            "read_only" => Self::READABLE,
            "write_only" => Self::WRITABLE,
            "read_write" => Self::READABLE | Self::WRITABLE,
            _ => Self::empty(),
        };
        words.split_ascii_whitespace().map(flag).collect()
    }

    fn access(self) -> Option<&'static str> {
        match (self.contains(Self::READABLE), self.contains(Self::WRITABLE)) {
            (true, true) => Some("read_write"),
            (true, false) => Some("read_only"),
            (false, true) => Some("write_only"),
            (false, false) => None,
        }
    }
}

/// The kind, offset and size of each hidden argument from version 5 on, and what asks for it.
const HIDDEN: [(&str, u32, u32, Hidden); 23] = [
    ("hidden_block_count_x", 0, 4, Hidden::empty()),
    ("hidden_block_count_y", 4, 4, Hidden::empty()),
    ("hidden_block_count_z", 8, 4, Hidden::empty()),
    ("hidden_group_size_x", 12, 2, Hidden::empty()),
    ("hidden_group_size_y", 14, 2, Hidden::empty()),
    ("hidden_group_size_z", 16, 2, Hidden::empty()),
    ("hidden_remainder_x", 18, 2, Hidden::empty()),
    ("hidden_remainder_y", 20, 2, Hidden::empty()),
    ("hidden_remainder_z", 22, 2, Hidden::empty()),
    ("hidden_global_offset_x", 40, 8, Hidden::empty()),
    ("hidden_global_offset_y", 48, 8, Hidden::empty()),
    ("hidden_global_offset_z", 56, 8, Hidden::empty()),
    ("hidden_grid_dims", 64, 2, Hidden::empty()),
    ("hidden_printf_buffer", 72, 8, Hidden::PRINTF),
    ("hidden_hostcall_buffer", 80, 8, Hidden::HOSTCALL),
    ("hidden_multigrid_sync_arg", 88, 8, Hidden::MULTIGRID_SYNC),
    ("hidden_heap_v1", 96, 8, Hidden::HEAP),
    ("hidden_default_queue", 104, 8, Hidden::DEFAULT_QUEUE),
    ("hidden_completion_action", 112, 8, Hidden::COMPLETION_ACTION),
    ("hidden_dynamic_lds_size", 120, 4, Hidden::DYNAMIC_LDS_SIZE),
    ("hidden_private_base", 192, 4, Hidden::APERTURES),
    ("hidden_shared_base", 196, 4, Hidden::APERTURES),
    ("hidden_queue_ptr", 200, 8, Hidden::QUEUE),
];
const HIDDEN_BYTES: u32 = 256;
const HIDDEN_ALIGN: u32 = 8;

impl Hidden {
    /// What a kernel needs that reads the byte at `offset` from `implicitarg.ptr`, from version 5 on.
    pub fn at(offset: u32) -> Self {
        HIDDEN.iter().filter(|row| (row.1..row.1 + row.2).contains(&offset)).map(|row| row.3).collect()
    }
}

impl KernelMetadata<'_> {
    /// Appends the hidden arguments to the explicit ones, and gives the size of the whole segment.
    /// They start at the next multiple of 8.
    pub fn add_hidden_arguments(&mut self, needs: Hidden, version: u8) -> u32 {
        let start =
            self.arguments.last().map_or(0, |last| last.offset + last.size).next_multiple_of(HIDDEN_ALIGN);
        self.kernarg_align = self.kernarg_align.max(HIDDEN_ALIGN);
        let hidden = |kind, offset, size| Argument {
            offset: start + offset,
            size,
            kind: ArgumentKind::Hidden(kind),
            ..Argument::default()
        };
        if version >= 5 {
            let wanted = HIDDEN.iter().filter(|row| needs.contains(row.3));
            self.arguments.extend(wanted.map(|row| hidden(row.0, row.1, row.2)));
            return start + HIDDEN_BYTES;
        }
        let kind = |need| HIDDEN.iter().find(|row| row.3 == need && needs.contains(need)).map(|row| row.0);
        let optional = [
            kind(Hidden::PRINTF).or(kind(Hidden::HOSTCALL)),
            kind(Hidden::DEFAULT_QUEUE),
            kind(Hidden::COMPLETION_ACTION),
            kind(Hidden::MULTIGRID_SYNC),
        ];
        let offsets = ["hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z"];
        let kinds = offsets.into_iter().chain(optional.map(|kind| kind.unwrap_or("hidden_none")));
        self.arguments.extend((0..).step_by(8).zip(kinds).map(|(offset, kind)| hidden(kind, offset, 8)));
        start + 8 * (offsets.len() + optional.len()) as u32
    }
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Number(u32),
    Flag(bool),
    Text(&'a str),
    Triple([u32; 3]),
    Arguments(&'a [Argument<'a>]),
}

/// Writes a map of the entries that are present.
fn pack_map(out: &mut Packer, entries: &[(&str, Option<Item>)]) {
    out.map(entries.iter().filter(|entry| entry.1.is_some()).count());
    for (key, item) in entries {
        match *item {
            None => {}
            Some(Item::Number(number)) => out.string(key).uint(number),
            Some(Item::Flag(flag)) => out.string(key).bool(flag),
            Some(Item::Text(text)) => _ = out.string(key).string(text),
            Some(Item::Triple(numbers)) => {
                out.string(key).array(numbers.len());
                numbers.into_iter().for_each(|number| out.uint(number));
            }
            Some(Item::Arguments(arguments)) => {
                out.string(key).array(arguments.len());
                arguments.iter().for_each(|argument| argument.pack(out));
            }
        }
    }
}

impl Argument<'_> {
    fn pack(&self, out: &mut Packer) {
        const SPACES: [&str; 6] = ["generic", "global", "region", "local", "constant", "private"];
        let (kind, space, align) = match self.kind {
            ArgumentKind::ByValue => ("by_value", None, None),
            ArgumentKind::Hidden(kind) => (kind, None, None),
            ArgumentKind::Object(kind) => (kind, None, None),
            ArgumentKind::Pointer { space: 3, align } => {
                ("dynamic_shared_pointer", Some("local"), Some(align.max(1)))
            }
            ArgumentKind::Pointer { space, .. } => {
                ("global_buffer", SPACES.get(usize::from(space)).copied(), None)
            }
        };
        let text = |text| Some(text).filter(|text: &&str| !text.is_empty()).map(Item::Text);
        let flag = |qualifier| self.qualifiers.contains(qualifier).then_some(Item::Flag(true));
        pack_map(
            out,
            &[
                (".access", self.qualifiers.access().map(Item::Text)),
                (".actual_access", flag(Qualifiers::ONLY_READ).and(Some(Item::Text("read_only")))),
                (".address_space", space.map(Item::Text)),
                (".is_const", flag(Qualifiers::CONST)),
                (".is_pipe", flag(Qualifiers::PIPE)),
                (".is_restrict", flag(Qualifiers::RESTRICT)),
                (".is_volatile", flag(Qualifiers::VOLATILE)),
                (".name", text(self.name)),
                (".offset", Some(Item::Number(self.offset))),
                (".pointee_align", align.map(Item::Number)),
                (".size", Some(Item::Number(self.size))),
                (".type_name", text(self.type_name)),
                (".value_kind", Some(Item::Text(kind))),
            ],
        );
    }
}

impl KernelList {
    pub(crate) fn push(
        &mut self,
        name: &str,
        descriptor: &KernelDescriptor,
        kernel: &KernelMetadata,
        target: &Target,
        version: u8,
    ) {
        let number = |value| Some(Item::Number(value));
        let limit = |axis: usize| {
            kernel.max_workgroups.map(|all| all[axis]).filter(|&n| n != u32::MAX).and_then(number)
        };
        let has_wgp = version >= 5 && target.has(Feature::Rdna);
        self.count += 1;
        self.packed.0.as_mut_vec().reserve(512 + 96 * kernel.arguments.len());
        pack_map(
            &mut self.packed,
            &[
                (".agpr_count", kernel.agprs.and_then(number)),
                (".args", (!kernel.arguments.is_empty()).then_some(Item::Arguments(&kernel.arguments))),
                (".cluster_dims", kernel.cluster_size.map(Item::Triple)),
                (".group_segment_fixed_size", number(descriptor.group_segment_size)),
                (".kernarg_segment_align", number(kernel.kernarg_align.max(4))),
                (".kernarg_segment_size", number(descriptor.kernarg_size)),
                (".max_flat_workgroup_size", number(kernel.max_flat_workgroup_size)),
                (".max_num_workgroups_x", limit(0)),
                (".max_num_workgroups_y", limit(1)),
                (".max_num_workgroups_z", limit(2)),
                (".name", Some(Item::Text(name))),
                (".private_segment_fixed_size", number(descriptor.private_segment_size)),
                (".reqd_workgroup_size", kernel.required_workgroup_size.map(Item::Triple)),
                (".sgpr_count", number(kernel.sgprs)),
                (".sgpr_spill_count", number(kernel.sgpr_spills)),
                (".symbol", Some(Item::Text(&[name, ".kd"].concat()))),
                (
                    ".uniform_work_group_size",
                    (kernel.uniform_workgroup_size && version >= 5).then_some(Item::Number(1)),
                ),
                (
                    ".uses_dynamic_stack",
                    (version >= 5).then_some(Item::Flag(descriptor.get(Field::USES_DYNAMIC_STACK) != 0)),
                ),
                (".vgpr_count", number(kernel.vgprs)),
                (".vgpr_spill_count", number(kernel.vgpr_spills)),
                (".wavefront_size", number(if descriptor.get(Field::WAVE32) != 0 { 32 } else { 64 })),
                (".workgroup_processor_mode", has_wgp.then(|| Item::Number(descriptor.get(Field::WGP_MODE)))),
            ],
        );
    }
}

impl Metadata {
    /// The list of kernels, which starts empty if there was none.
    pub fn kernels(&mut self) -> &mut KernelList {
        if !matches!(self, Self::Kernels(_)) {
            *self = Self::Kernels(KernelList::default());
        }
        let Self::Kernels(list) = self else { unreachable!("it was just set") };
        list
    }
}

impl Metadata {
    /// As MessagePack. `target_name` and `version` are the object's.
    pub(crate) fn encode(&self, target_name: impl FnOnce() -> String, version: u8) -> Option<Cow<'_, [u8]>> {
        let list = match self {
            Metadata::None => return None,
            Metadata::Encoded(bytes) => return Some(Cow::Borrowed(bytes)),
            Metadata::Kernels(list) => list,
        };
        let mut out = Packer::default();
        out.0.as_mut_vec().reserve(list.packed.0.as_slice().len() + 128);
        out.map(3 + usize::from(!list.printf.is_empty()));
        out.string("amdhsa.kernels").array(list.count);
        out.0.as_mut_vec().extend_from_slice(list.packed.0.as_slice());
        if !list.printf.is_empty() {
            out.string("amdhsa.printf").array(list.printf.len());
            list.printf.iter().for_each(|format| _ = out.string(format));
        }
        out.string("amdhsa.target").string(&target_name());
        out.string("amdhsa.version").array(2);
        out.uint(1u8);
        out.uint(if version >= 5 { 2u8 } else { 1 });
        Some(Cow::Owned(out.0.into_vec()))
    }
}
