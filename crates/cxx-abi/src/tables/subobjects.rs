//! The dynamic base subobjects of a class, and the final overriders in them.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavesmith_cxx_ast::{ClassId, FunctionId, Program};
use wavesmith_support::{Result, bail};

use super::slots::overrides;
use crate::layout::virtual_base_offset;

/// Bases can double with each level of inheritance.
const MAX_SUBOBJECTS: usize = 1 << 12;

pub struct Subobject {
    pub class: ClassId,
    /// In the complete object.
    pub offset: u64,
    pub is_virtual: bool,
    /// It is the non-virtual primary base of the subobject that holds it.
    pub is_primary: bool,
    /// The innermost virtual base that it is or lies in, or else the root.
    pub anchor: usize,
    /// Its direct dynamic bases.
    pub bases: SmallVec<[usize; 2]>,
    /// The subobjects of which it is a direct base.
    derived: SmallVec<[usize; 1]>,
}

pub struct Subobjects<'a> {
    pub program: &'a Program,
    /// The class of the complete object, which decides where virtual bases lie.
    pub complete: ClassId,
    /// In the order of a depth-first walk that takes a class before its bases. The first is the root.
    pub nodes: Vec<Subobject>,
    virtual_nodes: FxHashMap<ClassId, usize>,
}

impl<'a> Subobjects<'a> {
    pub fn of_complete(program: &'a Program, class: ClassId) -> Result<Self> {
        Self::new(program, class, 0, class)
    }

    /// Those of a `root` that lies at `offset` in a `complete` object.
    pub fn new(program: &'a Program, root: ClassId, offset: u64, complete: ClassId) -> Result<Self> {
        let mut this = Self { program, complete, nodes: Vec::new(), virtual_nodes: FxHashMap::default() };
        let mut pending = this.add(root, offset, None);
        while let Some((parent, index)) = pending.pop() {
            let holder = &program[this.nodes[parent].class];
            let base = holder.bases[index];
            let mut node = this.nodes.len();
            if !base.is_virtual {
                let offset = this.nodes[parent].offset + holder.layout.base_offsets[index];
                pending.extend(this.add(base.class, offset, Some(this.nodes[parent].anchor)));
                this.nodes[node].is_primary = holder.layout.primary_base == Some((base.class, false));
            } else if let Some(&known) = this.virtual_nodes.get(&base.class) {
                node = known;
            } else {
                pending.extend(this.add(base.class, this.virtual_offset(base.class), None));
                this.nodes[node].is_virtual = true;
                this.virtual_nodes.insert(base.class, node);
            }
            this.nodes[parent].bases.push(node);
            this.nodes[node].derived.push(parent);
            if this.nodes.len() > MAX_SUBOBJECTS {
                let name = program.show_class(root);
                bail!(program[root].loc, "`{name}` has more than {MAX_SUBOBJECTS} bases with virtual tables");
            }
        }
        Ok(this)
    }

    /// Gives the new node's dynamic bases, the last first.
    fn add(&mut self, class: ClassId, offset: u64, anchor: Option<usize>) -> Vec<(usize, usize)> {
        let node = self.nodes.len();
        self.nodes.push(Subobject {
            class,
            offset,
            is_virtual: false,
            is_primary: false,
            anchor: anchor.unwrap_or(node),
            bases: SmallVec::new(),
            derived: SmallVec::new(),
        });
        let bases = self.program[class].bases.iter().enumerate().rev();
        bases
            .filter(|(_, base)| self.program[base.class].layout.is_dynamic)
            .map(|(index, _)| (node, index))
            .collect()
    }

    pub fn virtual_offset(&self, base: ClassId) -> u64 {
        virtual_base_offset(self.program, self.complete, base).expect("a class has its bases' virtual bases")
    }

    pub fn has_virtual_bases(&self, node: usize) -> bool {
        !self.program[self.nodes[node].class].layout.virtual_bases.is_empty()
    }

    /// Whether its table can differ while the root is being constructed as a part of something else.
    pub fn depends_on_complete_object(&self, node: usize) -> bool {
        self.nodes[node].anchor != 0 || self.has_virtual_bases(node)
    }

    /// A virtual primary base may lie elsewhere, if another subobject shares its address.
    pub fn primary(&self, node: usize) -> Option<usize> {
        match self.program[self.nodes[node].class].layout.primary_base? {
            (class, true) => Some(self.virtual_nodes[&class]),
            (_, false) => self.nodes[node].bases.iter().copied().find(|&base| self.nodes[base].is_primary),
        }
    }

    /// The node, its primary base, and so on.
    pub fn primary_chain(&self, node: usize) -> Vec<usize> {
        std::iter::successors(Some(node), |&link| self.primary(link)).collect()
    }

    /// The node and its non-virtual bases, a class before its bases.
    pub fn non_virtual_parts(&self, node: usize) -> Vec<usize> {
        let mut parts = Vec::new();
        let mut pending = vec![node];
        while let Some(next) = pending.pop() {
            parts.push(next);
            pending.extend(self.nodes[next].bases.iter().rev().filter(|&&base| !self.nodes[base].is_virtual));
        }
        parts
    }

    /// The node, and each subobject that it is a base of.
    fn holders(&self, node: usize) -> Vec<usize> {
        let mut holders = vec![node];
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(&holder) = holders.get(next) {
            holders.extend(self.nodes[holder].derived.iter().filter(|&&derived| seen.insert(derived)));
            next += 1;
        }
        holders
    }

    /// The final overrider of a function that the node's class declares, with the subobject that it belongs to.
    pub fn final_overrider(&self, node: usize, function: FunctionId) -> (usize, FunctionId) {
        let program = self.program;
        let mut best = (node, function);
        for holder in self.holders(node) {
            let mut declared = program[self.nodes[holder].class].virtual_functions.iter().copied();
            let found = declared.find(|&other| {
                program[other].name == program[function].name && overrides(program, other, function)
            });
            if let Some(overrider) = found
                && self.holders(best.0).contains(&holder)
            {
                best = (holder, overrider);
            }
        }
        best
    }
}
