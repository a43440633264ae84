//! Overload resolution.

use crate::prelude::*;
use crate::templates::Purpose;

/// More candidates than this are only counted.
const MAX_EXPLAINED: usize = 12;

impl<'a> Sema<'a> {
    /// Fails, with the reason, unless the candidate can take the arguments.
    pub fn viable(&mut self, declared: Declared<'a>, call: &Call<'a, '_>) -> Result<Viable<'a>> {
        let at = call.at;
        let function = match declared.overload() {
            Some(Overload::Template(template)) => self.deduce_call(template, call)?,
            Some(Overload::Function(function)) if call.template_arguments.is_none() => function,
            _ => fail!(self, at, "it is no template"),
        };
        self.require_count(function, call.arguments.len(), at)?;
        if call.style == Style::Copy && self[function].flags.contains(FunctionFlags::EXPLICIT) {
            fail!(self, at, "it is explicit");
        }
        let mut conversions = SmallVec::new();
        if call.object.is_some() {
            let conversion = self.object_conversion(call.object, function);
            conversions.push(conversion.ok_or_else(|| {
                error!(self, at, "it cannot be called on {}", self.describe(call.object.into()))
            })?);
        }
        if !self.meets_requirement(function)? {
            fail!(self, at, "its constraints are not satisfied");
        }
        let parameters = self.signature_of(function).parameters.clone();
        for (index, &argument) in call.arguments.iter().enumerate() {
            let Some(&parameter) = parameters.get(index) else {
                conversions.push(Conversion::ELLIPSIS);
                continue;
            };
            let Some(conversion) =
                self.implicit_conversion(argument, parameter, index > 0 || call.converts_first, at)?
            else {
                fail!(
                    self,
                    at,
                    "argument {} cannot be converted from {} to `{}`",
                    index + 1,
                    self.describe(argument),
                    self.show(parameter)
                );
            };
            conversions.push(conversion);
        }
        if self[function].flags.contains(FunctionFlags::DEFAULTED) {
            self.settle_defaulted(function, at)?;
            let is_move = matches!(
                self.special_member(function),
                Some(SpecialMember::MoveConstructor | SpecialMember::MoveAssignment)
            );
            if is_move && self[function].flags.contains(FunctionFlags::DELETED) {
                fail!(self, at, "a member cannot be moved");
            }
        }
        Ok(Viable::new(function, declared, conversions))
    }

    pub fn require_count(&self, function: FunctionId, count: usize, at: At) -> Result<()> {
        let signature = self.signature_of(function);
        let most = signature.parameters.len();
        let defaults = &self.function(function).defaults;
        let has_defaults = || !defaults.is_empty() && defaults[count..].iter().all(Option::is_some);
        if count == most || (count > most && signature.is_variadic) || (count < most && has_defaults()) {
            return Ok(());
        }
        let name = self.show_name(self[function].name);
        fail!(self, at, "`{name}` takes {most} argument{}, not {count}", if most == 1 { "" } else { "s" })
    }

    pub fn add_viable(
        &mut self,
        candidates: &[Declared<'a>],
        call: &Call<'a, '_>,
        viables: &mut Viables<'a>,
    ) -> Result<()> {
        for &declared in candidates {
            viables.extend(self.attempt(|sema| sema.viable(declared, call))?);
        }
        Ok(())
    }

    pub fn best_of(&mut self, candidates: &[Declared<'a>], call: &Call<'a, '_>) -> Result<Best<'a>> {
        let mut viables = Viables::new();
        self.add_viable(candidates, call, &mut viables)?;
        self.best(viables, Purpose::Call(call.arguments.len()), call.at)
    }

    pub fn best(&mut self, mut viables: Viables<'a>, purpose: Purpose, at: At) -> Result<Best<'a>> {
        let mut best = 0;
        for index in 1..viables.len() {
            if self.order_viable(&viables[index], &viables[best], purpose, at)?.is_lt() {
                best = index;
            }
        }
        let mut rivals = Vec::new();
        for index in (0..viables.len()).filter(|&index| index != best) {
            let is_same = viables[index].function.is_some()
                && (viables[index].function, viables[index].rewrite)
                    == (viables[best].function, viables[best].rewrite);
            if !is_same && !self.order_viable(&viables[best], &viables[index], purpose, at)?.is_lt() {
                rivals.push(viables[index].clone());
            }
        }
        if rivals.is_empty() {
            return Ok(if viables.is_empty() { Best::None } else { Best::One(viables.swap_remove(best)) });
        }
        // The built-in headers are visible though they may not be included, so they must cause no ambiguity.
        let is_own = |viable: &Viable| {
            viable.function.is_some() && !self[viable.function].flags.contains(FunctionFlags::LIBRARY)
        };
        let is_library = |viable: &Viable| {
            viable.function.is_some()
                && !is_own(viable)
                && matches!(self[viable.function].owner, Owner::Namespace(_))
        };
        rivals.push(viables[best].clone());
        if rivals.iter().any(is_own) && rivals.iter().any(is_library) && !self.context.is_c {
            viables.retain(|viable| !is_library(viable));
            return self.best(viables, purpose, at);
        }
        Ok(Best::Ambiguous(rivals))
    }

    /// The best candidate, or an error that explains each one.
    pub fn choose(
        &mut self,
        candidates: &[Declared<'a>],
        call: &Call<'a, '_>,
        what: impl FnOnce(&Self) -> String,
    ) -> Result<Viable<'a>> {
        match self.best_of(candidates, call)? {
            Best::One(viable) => Ok(viable),
            _ if self.context.is_quiet => Err(Error::Soft),
            Best::Ambiguous(rivals) => Err(self.ambiguity(&rivals, &what(self), call.at)),
            Best::None => {
                let error = self.diagnostic(
                    call.at,
                    format!(
                        "{} takes no such arguments: ({})",
                        what(self),
                        self.describe_all(call.arguments)
                    ),
                );
                Err(self.explained(error.into(), candidates, call))
            }
        }
    }

    pub fn describe_all(&self, arguments: &[Operand]) -> String {
        arguments.iter().map(|&argument| self.describe(argument)).collect::<Vec<_>>().join(", ")
    }

    #[cold]
    pub fn ambiguity(&self, rivals: &[Viable], what: &str, at: At) -> Error {
        if self.context.is_quiet {
            return Error::Soft;
        }
        let mut error = self.diagnostic(at, format!("this use of {what} is ambiguous"));
        for rival in rivals.iter().rev().take(MAX_EXPLAINED) {
            error = match rival.function {
                FunctionId::NONE => error.note(
                    Loc::NONE,
                    format!("candidate: the built-in one for `{}`", self.show(rival.operands[0])),
                ),
                function => {
                    error.note(self[function].loc, format!("candidate: `{}`", self.show_prototype(function)))
                }
            };
        }
        error.into()
    }

    /// Adds a note on why each candidate fails.
    #[cold]
    pub fn explained(&mut self, error: Error, candidates: &[Declared<'a>], call: &Call<'a, '_>) -> Error {
        let Error::Hard(mut error) = error else { return error };
        if self.context.is_tolerant && !self.host.is_searching {
            return error.into();
        }
        for &declared in candidates.iter().take(MAX_EXPLAINED) {
            let (loc, name) = match declared.overload() {
                Some(Overload::Function(function)) => (self[function].loc, self.show_prototype(function)),
                Some(Overload::Template(template)) => (self[template].loc, self.show_template(template)),
                None => continue,
            };
            if let Err(Error::Hard(reason)) = self.viable(declared, call) {
                error = error.note(loc, format!("candidate `{name}`: {}", reason.message));
            }
        }
        if candidates.len() > MAX_EXPLAINED {
            error = error
                .note(Loc::NONE, format!("there are {} more candidates", candidates.len() - MAX_EXPLAINED));
        }
        error.into()
    }
}
