//! Scopes, and what names are bound to in them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::{At, Name};
use wavesmith_cxx_parse::syntax as syn;
use wavesmith_support::id;

id! { pub struct ScopeId = "scope" }
id! { pub struct BindingId = "binding" }
id! { pub struct PendingId = "pending" }

/// All conversion functions are filed under this name, since their own needs analysis.
pub const CONVERSIONS: DeclName = DeclName::Conversion(Ty::AUTO);

/// A lookup visits each block up to this depth. It skips deeper ones, unless they may bind the name.
const SHALLOW: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub enum ScopeKind<'a> {
    /// Several scopes may show one namespace or class. Its names are in the scope that its info gives.
    Namespace(NamespaceId),
    Class(ClassId),
    /// Binds the first parameters, as many as there are arguments.
    Template(&'a [syn::TemplateParameter<'a>], &'a [Arg]),
    /// The body of a function, with its parameters.
    Function(FunctionId),
    /// The parameters of a declaration, for its trailing result and its constraints.
    Prototype,
    Block,
    /// Only a table of names: those of an enumeration, of a class's friends, or of a class template's outline.
    Table,
}

#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    pub parent: ScopeId,
    /// For a block, how many blocks it lies in directly, with itself.
    block_depth: u32,
    /// One of those at a skew-binary distance, as in Myers's random-access stack.
    skip: ScopeId,
    /// One bit for each name here, by its hash. Most lookups pass most scopes on this alone.
    mask: u64,
    pub has_directives: bool,
    pub is_library: bool,
    /// It is inside a template.
    pub is_templated: bool,
    /// How many enclosing template scopes bind their parameters to themselves, as a pattern needs.
    pub open_depth: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Overload {
    Function(FunctionId),
    Template(TemplateId),
}

#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    Namespace(NamespaceId),
    /// A class or an enumeration.
    Tag(Ty),
    Typedef(Typed),
    /// Any template but a function's.
    Template(TemplateId),
    Overload(Overload),
    Builtin(BuiltinId),
    Variable(VariableId),
    /// It may lie in an anonymous struct or union of the class in which it was found.
    Field(FieldId),
    /// A member of an anonymous union that is a variable, or a structured binding to a bit field.
    Part(VariableId, FieldId),
    Enumerator(EnumId, u32),
    /// A parameter of a declaration, with its number.
    Parameter(u16, Ty),
    /// A template's parameter.
    Argument(Arg, &'a syn::TemplateParameter<'a>),
    /// A pack of parameters or of captures.
    Pack(&'a [Entity<'a>]),
    /// In the outline of a class template: a typedef, which is read where it is used. With arguments it names the template.
    Synonym(&'a syn::TypeId<'a>, TemplateId),
    /// In an outline: a member that only the class with this name can give.
    MemberOf(&'a syn::Path<'a>),
    /// A declaration that has not been analysed yet.
    Pending(PendingId),
    /// A declaration with an error, which counts once the name is used.
    Poisoned(ErrorId),
    /// What was pending, and has been declared anew.
    Gone,
}

/// A type, with the alignment that a typedef gives it in place of its own, or 0.
#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub ty: Ty,
    pub align: u32,
}

impl From<Ty> for Typed {
    fn from(ty: Ty) -> Self {
        Self { ty, align: 0 }
    }
}

impl Entity<'_> {
    pub fn is_same(&self, other: &Self) -> bool {
        match (*self, *other) {
            (
                Self::Tag(a) | Self::Typedef(Typed { ty: a, .. }),
                Self::Tag(b) | Self::Typedef(Typed { ty: b, .. }),
            ) => a == b,
            (Self::Namespace(a), Self::Namespace(b)) => a == b,
            (Self::Template(a), Self::Template(b)) => a == b,
            (Self::Overload(a), Self::Overload(b)) => a == b,
            (Self::Builtin(a), Self::Builtin(b)) => a == b,
            (Self::Variable(a), Self::Variable(b)) => a == b,
            (Self::Field(a), Self::Field(b)) => a == b,
            (Self::Enumerator(a, i), Self::Enumerator(b, j)) => a == b && i == j,
            _ => false,
        }
    }
}

/// What a lookup finds.
#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    pub entity: Entity<'a>,
    /// The class that declares it, or that has the using-declaration of it. None outside classes.
    pub class: ClassId,
    pub access: Access,
    pub is_library: bool,
}

impl<'a> Declared<'a> {
    pub fn public(entity: Entity<'a>) -> Self {
        Self { entity, class: ClassId::NONE, access: Access::Public, is_library: false }
    }

    pub fn overload(&self) -> Option<Overload> {
        if let Entity::Overload(overload) = self.entity { Some(overload) } else { None }
    }
}

/// Nothing, one entity, or any number of overloads.
pub type Found<'a> = SmallVec<[Declared<'a>; 2]>;

/// Which declarations a lookup considers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Filter {
    Any,
    /// Types, templates of types and namespaces.
    Types,
    /// After `struct`, `union` or `enum`.
    Tags,
    Functions,
}

/// What comes before the last `::` of a name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Qualifier {
    None,
    Namespace(NamespaceId),
    Class(ClassId),
    Enum(EnumId),
    Dependent(Ty),
}

#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub declared: Declared<'a>,
    /// Only later tokens see it.
    pub at: At,
    /// The next binding of the name in this scope.
    pub next: BindingId,
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub first: BindingId,
    last: BindingId,
    /// The built-in headers have been asked for this name.
    pub is_loaded: bool,
}

#[derive(Default)]
pub struct Scopes<'a> {
    scopes: Vec<Scope<'a>>,
    slots: FxHashMap<(ScopeId, DeclName), Slot>,
    pub bindings: Vec<Binding<'a>>,
    /// The namespaces that each scope's using-directives name.
    pub directives: FxHashMap<ScopeId, Vec<(NamespaceId, At)>>,
    /// For each name, the latest deep block that binds it.
    deep_bindings: FxHashMap<DeclName, ScopeId>,
    /// The latest deep block that has a using-directive.
    deep_directive: Option<ScopeId>,
}

#[inline]
fn bit(name: DeclName) -> u64 {
    match name {
        DeclName::Identifier(name) => 1 << (name.0 % 64),
        DeclName::Operator(operator) => 1 << (operator as u32 % 64),
        _ => 1,
    }
}

impl<'a> std::ops::Index<ScopeId> for Scopes<'a> {
    type Output = Scope<'a>;

    #[inline]
    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.scopes[id.index()]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes<'_> {
    #[inline]
    fn index_mut(&mut self, id: ScopeId) -> &mut Self::Output {
        &mut self.scopes[id.index()]
    }
}

impl<'a> Scopes<'a> {
    pub fn add(&mut self, kind: ScopeKind<'a>, parent: ScopeId) -> ScopeId {
        let outer = self.scopes.get(parent.index());
        let (block_depth, skip) = match kind {
            ScopeKind::Block if parent.is_some() => (self[parent].block_depth + 1, self.skip_within(parent)),
            _ => (0, ScopeId::new(self.scopes.len())),
        };
        self.scopes.push(Scope {
            kind,
            parent,
            block_depth,
            skip,
            mask: 0,
            has_directives: false,
            is_library: outer.is_some_and(|outer| outer.is_library),
            is_templated: matches!(kind, ScopeKind::Template(..))
                || outer.is_some_and(|outer| outer.is_templated),
            open_depth: outer.map_or(0, |outer| outer.open_depth),
        });
        ScopeId::new(self.scopes.len() - 1)
    }

    /// The [`Scope::skip`] of a new block in `parent`.
    fn skip_within(&self, parent: ScopeId) -> ScopeId {
        let near = &self[parent];
        let far = &self[near.skip];
        let is_even = near.block_depth - far.block_depth == far.block_depth - self[far.skip].block_depth;
        if is_even { far.skip } else { parent }
    }

    /// The next scope around `scope` in which a lookup may find `name`.
    #[inline]
    pub fn next_for(&self, scope: ScopeId, name: DeclName) -> ScopeId {
        let mut id = self[scope].parent;
        if self[scope].block_depth > SHALLOW {
            // A scope is later than those around it.
            let latest = self.deep_bindings.get(&name).copied().max(self.deep_directive);
            let lacks_name = |id: ScopeId| self[id].block_depth > SHALLOW && Some(id) > latest;
            while lacks_name(id) {
                id = if lacks_name(self[id].skip) { self[id].skip } else { self[id].parent };
            }
        }
        id
    }

    pub fn note_directive(&mut self, scope: ScopeId) {
        self[scope].has_directives = true;
        if self[scope].block_depth > SHALLOW {
            self.deep_directive = self.deep_directive.max(Some(scope));
        }
    }

    /// The scope and those around it, from the inside out.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(self.scopes.get(scope.index()), |scope| self.scopes.get(scope.parent.index()))
    }

    #[inline]
    pub fn first(&self, scope: ScopeId, name: DeclName) -> BindingId {
        if self[scope].mask & bit(name) == 0 {
            return BindingId::NONE;
        }
        self.slots.get(&(scope, name)).map_or(BindingId::NONE, |slot| slot.first)
    }

    #[inline]
    pub fn slot(&mut self, scope: ScopeId, name: DeclName) -> &mut Slot {
        self.slots.entry((scope, name)).or_default()
    }

    /// The bindings of a name, in the order in which they were made.
    pub fn all(&self, scope: ScopeId, name: DeclName) -> impl Iterator<Item = &Binding<'a>> {
        let first = self.bindings.get(self.first(scope, name).index());
        std::iter::successors(first, |binding| self.bindings.get(binding.next.index()))
    }

    pub fn bind(&mut self, scope: ScopeId, name: DeclName, declared: Declared<'a>, at: At) -> BindingId {
        let id = BindingId::new(self.bindings.len());
        self.bindings.push(Binding { declared, at, next: BindingId::NONE });
        self[scope].mask |= bit(name);
        if self[scope].block_depth > SHALLOW {
            let latest = self.deep_bindings.entry(name).or_insert(scope);
            *latest = scope.max(*latest);
        }
        let slot = self.slots.entry((scope, name)).or_default();
        match std::mem::replace(&mut slot.last, id) {
            BindingId::NONE => slot.first = id,
            last => self.bindings[last.index()].next = id,
        }
        id
    }

    /// Gives the typedefs from this binding on a new alignment.
    pub fn retype(&mut self, mut id: BindingId, typed: Typed) {
        while let Some(binding) = self.bindings.get_mut(id.index()) {
            if matches!(binding.declared.entity, Entity::Typedef(old) if old.ty == typed.ty) {
                binding.declared.entity = Entity::Typedef(typed);
            }
            id = binding.next;
        }
    }

    /// The identifiers that a scope binds. It is slow, and only for suggestions.
    pub fn identifiers(&self, is_wanted: impl Fn(ScopeId) -> bool) -> impl Iterator<Item = Name> {
        self.slots.iter().filter_map(move |(&(scope, name), slot)| match name {
            DeclName::Identifier(name) if slot.first.is_some() && is_wanted(scope) => Some(name),
            _ => None,
        })
    }
}
