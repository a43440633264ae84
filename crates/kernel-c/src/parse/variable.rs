//! Variables: where each lives, and how it gets its first value.

use wavesmith_ir::{Global, GlobalId, Init, Linkage, Space, Symbol, Value, Visibility};
use wavesmith_support::Result;

use super::attributes::Marks;
use super::declarator::Declarator;
use super::initializer::Initializer;
use super::scope::{Binding, Key, Storage, Variable};
use super::specifiers::{Specifiers, StorageClass};
use super::{At, Expr, Form, Parser, Place};
use crate::types::{Qualifiers, Shape, Ty};

const MAX_PRIVATE_BYTES: u64 = i32::MAX as u64;

impl Parser<'_> {
    pub(super) fn variable(
        &mut self,
        at: At,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<()> {
        let (mut ty, marks) = (declarator.ty, declarator.attributes.marks);
        ty.qualifiers
            .set(Qualifiers::CONST, specifiers.is_constexpr || ty.qualifiers.contains(Qualifiers::CONST));
        self.locate(at);
        if let Shape::Reference(target) = ty.shape {
            return self.reference(at, self.types[target], specifiers.is_deduced);
        }
        let is_static = !self.function.is_open() || specifiers.class != StorageClass::None;
        let space = ty.space.unwrap_or(match () {
            () if marks.contains(Marks::SHARED) => Space::LOCAL,
            () if marks.contains(Marks::CONSTANT) => Space::CONSTANT,
            () if !is_static => Space::PRIVATE,
            () if self.is_hip() && ty.qualifiers.contains(Qualifiers::CONST) => Space::CONSTANT,
            () => Space::GLOBAL,
        });
        let allowed = if is_static { Space::GLOBAL } else { Space::PRIVATE };
        if !(matches!(space, Space::LOCAL | Space::CONSTANT) || space == allowed) {
            return Err(self.error(at, "a variable here cannot be in this address space"));
        }
        let has_initializer = self.eat("=") || (self.is_hip() && matches!(self.peek().text(), "{" | "("));
        if has_initializer && space == Space::LOCAL {
            return Err(self.error(at, "a variable in local memory cannot have an initialiser"));
        }
        // The name is in scope in its own initialiser, unless that is needed to complete the type.
        let mut early = None;
        if specifiers.is_deduced {
            let value = self.deduction(at, has_initializer).and_then(|value| self.decayed(value))?;
            ty = value.ty.plain().within(ty);
            early = Some(self.single_initializer(ty, value)?);
        } else if has_initializer && let Shape::Array(element, None) = ty.shape {
            let initializer = self.initializer(ty)?;
            (ty.shape, early) = (Shape::Array(element, Some(initializer.len)), Some(initializer));
        }
        let (ty, align) = (ty.in_space(space), declarator.attributes.align.max(self.types.align(ty)));
        let mut variable = Variable { ty, storage: Storage::Local(Value::NONE), align, known: None };
        if space == Space::PRIVATE {
            variable.storage = Storage::Local(self.temporary(ty, align, at)?.pointer);
            self.declare(at, Binding::Variable(variable))?;
        } else {
            variable.storage =
                Storage::Global(self.static_variable(at, specifiers, marks, variable, has_initializer)?);
            self.rebind(at, Binding::Variable(variable));
        }
        if !has_initializer {
            return Ok(());
        }
        let initializer = early.map_or_else(|| self.initializer(ty), Ok)?;
        match variable.storage {
            Storage::Local(pointer) => self.run_initializer(ty, Place::new(pointer, align), &initializer)?,
            Storage::Global(id) => self.module.globals[id.index()].init = self.constant_data(&initializer)?,
        }
        let is_fixed = (ty.qualifiers == Qualifiers::CONST || space == Space::CONSTANT)
            && !marks.contains(Marks::CONSTANT);
        variable.known = self.constant_scalar(ty, &initializer).filter(|_| is_fixed);
        if variable.known.is_some() {
            self.rebind(at, Binding::Variable(variable));
        }
        Ok(())
    }

    fn deduction(&mut self, at: At, has_initializer: bool) -> Result<Expr> {
        if !has_initializer {
            return Err(self.error(at, "this needs an initialiser"));
        }
        if !self.eat("{") {
            return self.assignment();
        }
        let value = self.assignment()?;
        self.expect("}").map(|()| value)
    }

    fn constant_scalar(&self, ty: Ty, initializer: &Initializer) -> Option<u64> {
        match initializer.items[..] {
            [item] if ty.scalar().is_some() => self.constant_of(item.value),
            _ => None,
        }
    }

    /// A reference is another name of the object that it is bound to.
    fn reference(&mut self, at: At, mut target: Ty, is_deduced: bool) -> Result<()> {
        if !self.function.is_open() {
            return Err(self.error(at, "a reference at file scope is not supported").unsupported());
        }
        let has_initializer = self.eat("=") || matches!(self.peek().text(), "{" | "(");
        let object = self.deduction(at, has_initializer)?;
        if is_deduced {
            target = Ty {
                qualifiers: target.qualifiers | object.ty.qualifiers,
                ..object.ty.in_space(Space::FLAT)
            };
        }
        let storage = Storage::Local(self.bind_reference(object, target)?);
        self.declare(
            at,
            Binding::Variable(Variable { ty: target, storage, align: self.types.align(target), known: None }),
        )
    }

    /// A new private object.
    pub fn temporary(&mut self, ty: Ty, align: u32, at: At) -> Result<Place> {
        match self.size_of(ty, at)? {
            size @ ..=MAX_PRIVATE_BYTES => Ok(Place::new(self.code.alloca(size, align), align)),
            size => {
                Err(self
                    .error(at, format!("this has {size} bytes, and private memory is smaller than 2 GiB")))
            }
        }
    }

    /// A private copy of a value or an object.
    pub fn copy_of(&mut self, value: Expr) -> Result<Expr> {
        let ty = value.ty.plain().in_space(Space::PRIVATE);
        let place = self.temporary(ty, self.types.align(ty), value.at)?;
        self.store(ty, place, value)?;
        Ok(Expr { ty, at: value.at, form: Form::Place(place) })
    }

    /// Finds or adds the module's variable for a declaration.
    fn static_variable(
        &mut self,
        at: At,
        specifiers: &Specifiers,
        marks: Marks,
        variable: Variable,
        has_initializer: bool,
    ) -> Result<GlobalId> {
        let Variable { ty, align, .. } = variable;
        let (space, is_const) = (ty.space.unwrap_or_default(), ty.qualifiers.contains(Qualifiers::CONST));
        let is_declaration = specifiers.class == StorageClass::Extern && !has_initializer;
        let mut name = self.spelling(at);
        let is_inner = self.function.is_open() && !is_declaration;
        if is_inner {
            name = format!(
                "{}.{name}.{}",
                self.module.functions[self.function.id.index()].name,
                self.module.globals.len()
            );
        }
        let size = if is_declaration { self.types.size(ty).unwrap_or(0) } else { self.size_of(ty, at)? };
        let earlier = self.scopes.find_here(Key::Ordinary(self.tokens[at as usize].name));
        let id = match (earlier, self.symbols.get(&name)) {
            (Some((Binding::Variable(old), _)), Some(&Symbol::Global(id))) if self.agrees(old.ty, ty) => id,
            (Some((_, earlier)), _) => {
                return Err(self.conflict(at, earlier, "was declared otherwise before"));
            }
            (None, Some(&Symbol::Global(id))) if self.module.globals[id.index()].space == space => id,
            (None, Some(_)) => return Err(self.error(at, format!("`{name}` was declared otherwise before"))),
            (None, None) => self.add_global(Global { name, space, loc: self.code.loc, ..Global::default() }),
        };
        // The host may write HIP's device variables, and finds them by name.
        let is_for_host =
            self.is_hip() && marks.intersects(Marks::DEVICE | Marks::CONSTANT) && !specifiers.is_constexpr;
        let is_private = is_inner
            || specifiers.class == StorageClass::Static
            || (!is_for_host && (self.settings.whole_program || self.is_hip()));
        let global = &mut self.module.globals[id.index()];
        if has_initializer && matches!(global.init, Init::Data { .. }) {
            return Err(self.error(at, format!("`{}` is defined twice", self.spelling(at))));
        }
        (global.size, global.align) = (global.size.max(size), global.align.max(align));
        global.is_barriers = self.types.is_barriers(ty);
        global.constant =
            (is_const || space == Space::CONSTANT) && !(is_for_host && marks.contains(Marks::CONSTANT));
        if !is_declaration && matches!(global.init, Init::External) {
            global.init = if space == Space::LOCAL { Init::Undef } else { Init::Zero };
            global.used = marks.contains(Marks::USED);
            (global.linkage, global.visibility) = match () {
                () if is_private => (Linkage::Internal, Visibility::Default),
                () if marks.contains(Marks::WEAK) => (Linkage::Weak, Visibility::Protected),
                () => (Linkage::External, Visibility::Protected),
            };
        }
        Ok(id)
    }

    fn agrees(&self, a: Ty, b: Ty) -> bool {
        match (a.shape, b.shape) {
            (Shape::Array(x, None), Shape::Array(y, _)) | (Shape::Array(x, _), Shape::Array(y, None)) => {
                x == y && a.space == b.space
            }
            _ => a == b,
        }
    }

    pub(super) fn add_global(&mut self, global: Global) -> GlobalId {
        let id = GlobalId::new(self.module.globals.len());
        self.symbols.insert(global.name.clone(), Symbol::Global(id));
        self.module.globals.push(global);
        id
    }
}
