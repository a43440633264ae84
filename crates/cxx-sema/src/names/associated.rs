//! Argument-dependent lookup.

use rustc_hash::FxHashSet;

use super::lookup::Search;
use crate::prelude::*;

#[derive(Default)]
struct Associated {
    namespaces: SmallVec<[NamespaceId; 4]>,
    /// Only those that have friend functions.
    classes: SmallVec<[ClassId; 4]>,
    waiting: SmallVec<[Ty; 8]>,
    seen: SmallVec<[Ty; 16]>,
    /// Those for which `seen` has no room.
    many_seen: FxHashSet<Ty>,
}

impl Associated {
    fn add(&mut self, ty: Ty) {
        let ty = ty.plain();
        if ty.scalar().is_some() || self.seen.contains(&ty) {
            return;
        }
        if self.seen.len() < self.seen.inline_size() {
            self.seen.push(ty);
        } else if !self.many_seen.insert(ty) {
            return;
        }
        self.waiting.push(ty);
    }
}

impl<'a> Sema<'a> {
    /// Adds the functions of this name that the arguments' namespaces and classes declare.
    pub fn add_associated(
        &mut self,
        name: DeclName,
        arguments: &[Operand<'a>],
        at: At,
        found: &mut Found<'a>,
    ) -> Result<()> {
        let mut associated = Associated::default();
        for &argument in arguments {
            match argument {
                Operand::Value(value) => associated.add(self[value].ty),
                Operand::Overloads(set) => {
                    for declared in set.candidates {
                        if let Some(Overload::Function(function)) = declared.overload() {
                            associated.add(self[function].ty);
                        }
                    }
                }
                Operand::Braces(_) => {}
            }
        }
        // The bases of a template's arguments count only if they are known, so only these are instantiated.
        for ty in associated.waiting.clone() {
            if let Some(class) = self.class_of(self.innermost_element(self.pointee(ty).unwrap_or(ty))) {
                self.try_complete(class, at)?;
            }
        }
        while let Some(ty) = associated.waiting.pop() {
            self.associate(ty, &mut associated, at);
        }
        let horizon =
            if self.scopes[self.context.scope].is_templated || self.in_library() { At::NONE } else { at };
        let search = Search { name, filter: Filter::Functions, at, horizon, only_library: false };
        for &namespace in &associated.namespaces {
            self.collect_in_namespace(namespace, search, found);
        }
        for &class in &associated.classes {
            self.collect(
                self.scopes.first(self.class(class).friend_scope, name),
                Search { horizon: At::NONE, ..search },
                found,
            );
        }
        self.settle(found, search)
    }

    fn associate(&mut self, ty: Ty, associated: &mut Associated, at: At) {
        match self[ty] {
            TypeKind::Class(class) => {
                // Here a class that is no template counts as complete, though its body may not have been read.
                if self[class].specialisation.is_none() && !self.is_in_template(self[class].owner) {
                    let _ = self.try_complete(class, at);
                }
                self.associate_owner(self[class].owner, associated);
                self.associate_bases(class, associated);
                if let Some(specialisation) = self[class].specialisation {
                    self.associate_args(specialisation.args, associated);
                }
            }
            TypeKind::Enum(id) => self.associate_owner(self[id].owner, associated),
            TypeKind::Pointer(inner)
            | TypeKind::LvalueReference(inner)
            | TypeKind::RvalueReference(inner)
            | TypeKind::Array(inner, _)
            | TypeKind::UnboundedArray(inner) => associated.add(inner),
            TypeKind::MemberPointer { class, member } => {
                [class, member].into_iter().for_each(|ty| associated.add(ty))
            }
            TypeKind::Function(id) => {
                self[id].parameters.iter().chain([&self[id].result]).for_each(|&ty| associated.add(ty))
            }
            _ => {}
        }
    }

    fn associate_bases(&self, class: ClassId, associated: &mut Associated) {
        let mut waiting: SmallVec<[ClassId; 8]> = smallvec![class];
        while let Some(class) = waiting.pop() {
            self.associate_namespace(self[class].owner, associated);
            self.associate_friends(class, associated);
            waiting.extend(self[class].bases.iter().map(|base| base.class));
        }
    }

    fn associate_args(&self, args: Args, associated: &mut Associated) {
        for &arg in self[args].iter() {
            match arg {
                Arg::Type(ty) => associated.add(ty),
                Arg::Template(template) => self.associate_owner(self[template].owner, associated),
                Arg::Pack(elements) => self.associate_args(elements, associated),
                _ => {}
            }
        }
    }

    fn associate_owner(&self, owner: Owner, associated: &mut Associated) {
        if let Owner::Class(class) = owner {
            self.associate_friends(class, associated);
        }
        self.associate_namespace(owner, associated);
    }

    fn associate_friends(&self, class: ClassId, associated: &mut Associated) {
        if self.class(class).friend_scope.is_some() && !associated.classes.contains(&class) {
            associated.classes.push(class);
        }
    }

    fn associate_namespace(&self, owner: Owner, associated: &mut Associated) {
        let mut namespace = self.namespace_around(owner);
        while self[namespace].is_inline {
            namespace = self[namespace].parent;
        }
        if !associated.namespaces.contains(&namespace) {
            associated.namespaces.push(namespace);
        }
    }
}
