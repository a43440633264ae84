//! The metadata that affects code. Nodes are decoded only when something here asks for them.

use smallvec::SmallVec;
use wavesmith_ir::{AccessFlags, Block, Flags, Opcode, Space, Type, Unroll, Value};

use super::{Lower, lossy};

#[derive(Clone, Copy, PartialEq)]
pub enum Item<'a> {
    String(&'a [u8]),
    Int(i64),
    Float(f64),
    Node(usize),
    Other,
}

pub type Items<'a> = SmallVec<[Item<'a>; 4]>;

/// A reader's way to look into a tuple. Any other node has no items.
pub trait Nodes {
    fn items(&self, node: usize) -> Items<'_>;
}

/// The kinds of attachment to an instruction that we use.
#[derive(Clone, Copy)]
pub enum Attachment {
    Access(AccessFlags),
    Relaxation,
    NotInSpaces,
    Accuracy,
    Scope,
    OtherScopes,
    Range,
    Loop,
}

impl Attachment {
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"invariant.load" | b"amdgpu.noclobber" => Self::Access(AccessFlags::INVARIANT),
            b"nontemporal" => Self::Access(AccessFlags::NONTEMPORAL),
            b"amdgpu.no.fine.grained.memory" => Self::Access(AccessFlags::NO_FINE_GRAINED),
            b"amdgpu.no.remote.memory" => Self::Access(AccessFlags::NO_REMOTE),
            b"amdgpu.ignore.denormal.mode" => Self::Access(AccessFlags::IGNORE_DENORMAL_MODE),
            b"mmra" => Self::Relaxation,
            b"noalias.addrspace" => Self::NotInSpaces,
            b"alias.scope" => Self::Scope,
            b"noalias" => Self::OtherScopes,
            b"fpmath" => Self::Accuracy,
            b"range" => Self::Range,
            b"llvm.loop" => Self::Loop,
            _ => return None,
        })
    }
}

/// What one LLVM instruction became.
#[derive(Clone, Copy)]
pub struct Lowered {
    pub block: Block,
    pub first: u32,
    pub end: u32,
}

impl Lower {
    pub fn attach(&mut self, to: Lowered, attachment: Attachment, nodes: &dyn Nodes, node: usize) {
        use Opcode::*;
        let (flags, opcodes): (_, &[Opcode]) = match attachment {
            Attachment::Access(AccessFlags::INVARIANT) => (AccessFlags::INVARIANT, &[Load]),
            Attachment::Access(flags) => (flags, &[Load, Store, Atomic, CmpXchg]),
            Attachment::Relaxation => (skipped_spaces(nodes, node), &[Fence]),
            Attachment::NotInSpaces if excludes_private(&nodes.items(node)) => {
                (AccessFlags::NOT_PRIVATE, &[Load, Store, Atomic, CmpXchg])
            }
            Attachment::NotInSpaces => return,
            Attachment::Scope => return self.attach_scope(to, nodes, node),
            Attachment::OtherScopes => return self.attach_other_scopes(to, nodes, node),
            Attachment::Loop => return self.builder.set_unroll(to.block, unrolling(nodes, node)),
            Attachment::Range => return self.bound_load(to, &nodes.items(node)),
            Attachment::Accuracy => {
                let Some(&Item::Float(ulps)) = nodes.items(node).first() else { return };
                for inst in &mut self.builder.body.insts[to.first as usize..to.end as usize] {
                    if (inst.op == FDiv && ulps >= 2.5) || (inst.op == Sqrt && ulps >= 2.0) {
                        inst.flags |= Flags::LOOSE;
                    }
                }
                return;
            }
        };
        for inst in &mut self.builder.body.insts[to.first as usize..to.end as usize] {
            if opcodes.contains(&inst.op) {
                let mut access = inst.access();
                access.flags |= flags;
                inst.payload = access.into();
            }
        }
    }

    /// Gives a load the greatest value of its `!range`, if that is one interval without negative numbers.
    fn bound_load(&mut self, to: Lowered, range: &[Item]) {
        let [Item::Int(start), Item::Int(end)] = *range else { return };
        let mut values = (to.first..to.end).map(Value);
        let Some(load) = values.find(|&value| self.builder.body[value].op == Opcode::Load) else { return };
        let ty = self.builder.ty(load);
        if (0..end).contains(&start) && matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64) {
            self.builder.body[load].args[2] = self.builder.int(ty, end as u64 - 1);
        }
    }

    /// Takes in an attachment of a function whose signature has been declared.
    pub fn attach_to_function(&mut self, function: usize, name: &[u8], nodes: &dyn Nodes, node: usize) {
        let function = &mut self.module.functions[function];
        if name == b"reqd_work_group_size" {
            if let [Item::Int(x), Item::Int(y), Item::Int(z)] = nodes.items(node)[..] {
                function.attributes.required_workgroup_size = Some([x as u32, y as u32, z as u32]);
            }
        } else if let Some(field @ (b"name" | b"type" | b"base_type" | b"type_qual" | b"access_qual")) =
            name.strip_prefix(b"kernel_arg_")
        {
            for (argument, item) in function.kernel_args.iter_mut().zip(nodes.items(node)) {
                let Item::String(text) = item else { continue };
                // The base type comes after the type and replaces it, since it sees through a `typedef`. A vector's
                // base type is spelled with an attribute, so there the type stays.
                if field == b"base_type" && text.contains(&b'(') {
                    continue;
                }
                let text = lossy(text);
                match field {
                    b"name" => argument.name = text.into_owned(),
                    b"type" | b"base_type" => argument.type_name = text.into_owned(),
                    _ if matches!(&*text, "" | "none") => {}
                    _ if argument.qualifiers.is_empty() => argument.qualifiers = text.into_owned(),
                    _ => argument.qualifiers += &format!(" {text}"),
                }
            }
        }
    }

    /// Takes in the node of `!amdgpu.pal.metadata.msgpack`, or of its forerunner.
    pub fn pal_metadata(&mut self, items: &[Item], decode: impl Fn(&[u8]) -> Vec<u8>) {
        for item in items {
            match *item {
                Item::String(document) => self.module.pal_metadata = decode(document),
                Item::Int(number) => self.module.pal_registers.push(number as u32),
                _ => {}
            }
        }
    }

    /// Takes in one member of `!llvm.module.flags`.
    pub fn module_flag(&mut self, flag: &[Item]) {
        let [_, Item::String(name), value] = *flag else { return };
        let number = if let Item::Int(number) = value { Some(number) } else { None };
        if matches!(name, b"amdhsa_code_object_version" | b"amdgpu_code_object_version")
            && let Some(version) = number
        {
            self.module.code_object_version =
                u8::try_from(version / 100).ok().filter(|&version| version != 0);
        } else if name.starts_with(b"amdgpu") {
            self.module.flags.push((lossy(name).into_owned(), number));
        }
    }
}

/// The tuples inside `node`.
pub fn children(nodes: &dyn Nodes, node: usize) -> impl Iterator<Item = Items<'_>> {
    nodes.items(node).into_iter().filter_map(move |item| match item {
        Item::Node(child) if child != node => Some(nodes.items(child)),
        _ => None,
    })
}

/// `!mmra` is one tag or a tuple of tags. If any names an address space, only those are ordered.
fn skipped_spaces(nodes: &dyn Nodes, node: usize) -> AccessFlags {
    let mut ordered = AccessFlags::empty();
    for tag in std::iter::once(nodes.items(node)).chain(children(nodes, node)) {
        if let [Item::String(b"amdgpu-synchronize-as" | b"amdgpu-as"), Item::String(space)] = tag[..] {
            match space {
                b"local" => ordered |= AccessFlags::SKIPS_LOCAL,
                b"global" => ordered |= AccessFlags::SKIPS_GLOBAL,
                _ => {}
            }
        }
    }
    if ordered.is_empty() {
        ordered
    } else {
        (AccessFlags::SKIPS_LOCAL | AccessFlags::SKIPS_GLOBAL) - ordered
    }
}

fn excludes_private(ranges: &[Item]) -> bool {
    let private = i64::from(Space::PRIVATE.0);
    ranges
        .chunks(2)
        .any(|range| matches!(*range, [Item::Int(low), Item::Int(high)] if (low..high).contains(&private)))
}

fn unrolling(nodes: &dyn Nodes, node: usize) -> Unroll {
    let request = children(nodes, node).find_map(|property| match property[..] {
        [Item::String(b"llvm.loop.unroll.disable")] => Some(Unroll::Never),
        [Item::String(b"llvm.loop.unroll.full" | b"llvm.loop.unroll.enable")] => Some(Unroll::Full),
        [Item::String(b"llvm.loop.unroll.count"), Item::Int(..=1)] => Some(Unroll::Never),
        [Item::String(b"llvm.loop.unroll.count"), Item::Int(count)] => {
            Some(Unroll::Times(u16::try_from(count).unwrap_or(u16::MAX)))
        }
        _ => None,
    });
    request.unwrap_or_default()
}
