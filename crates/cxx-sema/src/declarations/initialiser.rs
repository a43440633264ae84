//! How a variable gets its first value.

use wavesmith_cxx_eval::Mode;

use crate::prelude::*;

const MAX_PRIVATE_BYTES: u64 = i32::MAX as u64;

impl<'a> Sema<'a> {
    /// Analyses what follows a declarator, and gives it to `initialise`.
    pub fn with_initialiser<T>(
        &mut self,
        definition: Definition,
        initialise: impl FnOnce(&mut Self, Initialiser<'a, '_>) -> Result<T>,
    ) -> Result<T> {
        match definition {
            Definition::Direct(open) if self.token(open).kind == Kind::OpenParen => {
                let written = self.parse_list(open)?;
                let operands = self.operands(written)?;
                initialise(self, Initialiser::List(&operands))
            }
            Definition::Assigned(at) | Definition::Direct(at) => {
                let written = self.parse_initialiser(at)?;
                let style = if definition == Definition::Direct(at) { Style::Direct } else { Style::Copy };
                let operand = self.operand(written)?;
                initialise(self, Initialiser::One(operand, style))
            }
            _ => initialise(self, Initialiser::None),
        }
    }

    pub fn initialise_as_written(&mut self, variable: VariableId, written: Written<'a>) -> Result<()> {
        let is_constant = written.has(Keywords::CONSTEXPR | Keywords::CONSTINIT);
        let result = self.adjusted(
            |context| context.is_constant |= is_constant,
            |sema| {
                sema.with_initialiser(written.item.definition, |sema, initialiser| {
                    sema.initialise_variable(variable, initialiser, written)
                })
            },
        );
        if result.is_err() && self.has_placeholder(self[variable].ty) {
            self.program[variable].ty = Ty::UNKNOWN;
        }
        result
    }

    pub fn initialise_variable(
        &mut self,
        variable: VariableId,
        initialiser: Initialiser<'a, '_>,
        written: Written<'a>,
    ) -> Result<()> {
        let at = written.at();
        let mut ty = self[variable].ty;
        if self.has_placeholder(ty) {
            let space = ty.space();
            ty = self.deduce_variable_type(ty.in_space(AddressSpace::GENERIC), initialiser, written)?;
            ty = if self.is_reference(ty) { ty } else { ty.in_space(space) };
            self.program[variable].ty = ty;
        }
        if self.without_reference(ty).is_unknown() {
            return Ok(());
        }
        self.mark_if_readable(variable);
        if self[variable].storage == Storage::Shared && !matches!(initialiser, Initialiser::None) {
            fail!(self, at, "a variable in local memory cannot have an initialiser");
        }
        let is_set_by_host = self[variable].flags.contains(VariableFlags::VISIBLE_TO_HOST)
            || self[variable].storage == Storage::Shared;
        if matches!(initialiser, Initialiser::None)
            && ty.is_const()
            && !is_set_by_host
            && !self.context.is_c
            && self.leaves_value_unset(ty, at)?
        {
            fail!(self, at, "a constant needs an initialiser");
        }
        let value = self.initialise(ty, initialiser, at)?;
        if matches!(self[ty], TypeKind::UnboundedArray(_)) {
            ty = self[value].ty.plain().within(ty);
            self.program[variable].ty = ty;
        }
        self.require_object(ty, at)?;
        if self[variable].storage == Storage::Automatic && self.size_of(ty) > MAX_PRIVATE_BYTES {
            fail!(self, at, "this has {} bytes, and private memory is smaller than 2 GiB", self.size_of(ty));
        }
        if self[variable].align != 0
            && written.attributes().any(|it| self.attribute_kind(it) == Some(AttributeKind::Aligned))
        {
            self.program[variable].align = self[variable].align.max(self.align_of(ty));
        }
        if matches!(self[value].kind, ExprKind::Uninitialised) && !written.has(Keywords::CONSTEXPR) {
            return Ok(());
        }
        self.extend_temporaries(variable, value);
        self.program[variable].initialiser = value;
        self.evaluate_variable(variable, written)
    }

    /// Gives a variable its value, if it has one that is known.
    fn evaluate_variable(&mut self, variable: VariableId, written: Written<'a>) -> Result<()> {
        let Variable { flags, storage, ty, initialiser, .. } = self[variable];
        let is_local = storage == Storage::Automatic;
        if is_local && self.is_reference(ty) && self.has_constant_address(initialiser) {
            self.program[variable].flags |= VariableFlags::READABLE_IN_CONSTANTS;
        } else if is_local && !flags.contains(VariableFlags::READABLE_IN_CONSTANTS) {
            return Ok(());
        }
        let is_required = written.has(Keywords::CONSTEXPR | Keywords::CONSTINIT);
        let mode = match storage {
            _ if self.context.is_c && is_local => Mode::Speculative,
            _ if is_required || is_local => Mode::Strict,
            _ => Mode::Folding,
        };
        if storage == Storage::Shared {
            return self.require_empty_construction(variable, written.at());
        }
        let failure = match wavesmith_cxx_eval::evaluate_initialiser(self, variable, mode) {
            Ok(value) => {
                let is_fixed = (ty.is_const() || self.is_reference(ty)) && !self.has_mutable_part(ty);
                if is_local && !self.is_reference(ty) && self.destructor_of(ty).is_none() {
                    self.program[variable].initialiser =
                        self.constant_node(self[initialiser].ty, value.clone(), written.at());
                }
                let is_unmarked = storage == Storage::Host
                    || (storage == Storage::Global && !flags.contains(VariableFlags::VISIBLE_TO_HOST));
                if self.is_hip() && is_unmarked && (is_fixed || flags.contains(VariableFlags::CONSTEXPR)) {
                    self.program[variable].storage =
                        if is_fixed { Storage::Constant } else { Storage::Global };
                }
                self.program[variable].value = Some(value);
                return Ok(());
            }
            Err(failure) => failure,
        };
        let may_run = is_local
            || storage == Storage::Host
            || (matches!(self[variable].owner, Owner::Function(_)) && !self.context.is_c);
        if !is_required && (may_run || self.require_empty_construction(variable, written.at()).is_ok()) {
            return Ok(());
        }
        let name = self.spelled(self[variable].name);
        Err(self.evaluation_error(failure, written.at(), &format!("the initialiser of `{name}`")))
    }

    /// Whether default initialisation is sure to give some of an object no value.
    pub fn leaves_value_unset(&mut self, ty: Ty, at: At) -> Result<bool> {
        let element = self.innermost_element(ty);
        let Some(class) = self.class_of(element) else {
            return Ok(self.is_scalar(element) || self.vector(element).is_some());
        };
        let has_scalar = |sema: &Self| {
            sema[class].fields.iter().any(|&field| {
                !sema[field].is_mutable && sema[field].name.is_some() && sema.is_scalar(sema[field].ty)
            })
        };
        Ok(self.try_complete(class, at)? && self.has_trait(class, Traits::PLAIN) && has_scalar(self))
    }

    /// Whether a place is a static variable, or lies at a fixed offset in one.
    fn has_constant_address(&self, mut place: ExprId) -> bool {
        loop {
            place = match self[place].kind {
                ExprKind::Field(whole, _)
                | ExprKind::Reinterpret(whole)
                | ExprKind::ToBase { operand: whole, .. } => whole,
                ExprKind::Element(whole, index) if self.known_integer(index).is_some() => whole,
                ExprKind::Variable(variable) if self.is_reference(self[variable].ty) => {
                    return self[variable].value.is_some();
                }
                ExprKind::Variable(variable) => {
                    return !self[variable].is_local() && self[variable].storage != Storage::Shared;
                }
                _ => return false,
            }
        }
    }

    pub fn has_mutable_part(&self, ty: Ty) -> bool {
        self.class_of(self.innermost_element(ty))
            .is_some_and(|class| self[class].flags.contains(ClassFlags::HAS_MUTABLE))
    }

    /// No code runs before a kernel, so only a constructor that does nothing is allowed. It is dropped.
    fn require_empty_construction(&mut self, variable: VariableId, at: At) -> Result<()> {
        if !self.does_nothing(self[variable].initialiser, at)? {
            fail!(self, at, "a variable on the device cannot have a constructor that does something");
        }
        self.program[variable].initialiser = ExprId::NONE;
        Ok(())
    }

    fn does_nothing(&mut self, initialiser: ExprId, at: At) -> Result<bool> {
        match self[initialiser].kind {
            ExprKind::Uninitialised => Ok(true),
            ExprKind::Array { elements, rest } if elements.is_empty() && rest.is_some() => {
                self.does_nothing(rest, at)
            }
            ExprKind::Construct { constructor, arguments, .. } if arguments.is_empty() => {
                self.require_function(constructor, at)?;
                let Some(body) = self[constructor].body.clone() else { return Ok(false) };
                let is_dynamic =
                    self.class_of(self[initialiser].ty).is_some_and(|class| self[class].layout.is_dynamic);
                let mut is_empty = !is_dynamic
                    && matches!(self[body.statement].kind, StmtKind::Block(list) if list.is_empty());
                for &(_, part) in &body.initialisers {
                    is_empty = is_empty && self.deeper(|sema| sema.does_nothing(part, at))?;
                }
                Ok(is_empty)
            }
            _ => Ok(false),
        }
    }
}
