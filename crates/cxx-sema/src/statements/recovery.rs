//! Goes on after a wrong statement, so that one run reports several errors of a function.

use rustc_hash::FxHashSet;
use wavesmith_cxx_lex::Report;

use crate::prelude::*;

impl Sema<'_> {
    /// Checks the statements of a block after the one at `at`, which has given `first`.
    ///
    /// An error may be dropped, as when a function is only tried for a constant. So the later ones are kept aside,
    /// and [`Self::with_later_errors`] adds them if the first is reported.
    #[cold]
    pub(super) fn check_rest_of_block(&mut self, mut at: At, first: &Diagnostic) {
        let is_plain = !self.in_library() && !self.scopes[self.context.scope].is_templated;
        if !is_plain || self.context.is_quiet || self.context.is_tolerant {
            return;
        }
        // A wrong statement may have been meant to declare any of its names.
        let mut doubtful = FxHashSet::default();
        let mut has_failed = true;
        while self.tables.later_errors.len() < Report::MAX_ERRORS && !self.has_passed_a_limit() {
            let Ok(next) = self.skip_statement(at) else { return };
            if has_failed {
                doubtful.extend(self.undeclared_names(at, next));
            }
            at = next;
            if self.token(at).kind == Kind::CloseBrace {
                return;
            }
            let end = self.skip_statement(at).unwrap_or(at);
            has_failed = self.tokens[at.index()..end.index()]
                .iter()
                .any(|token| token.kind == Kind::Identifier && doubtful.contains(&token.name));
            if !has_failed && let Err(error) = self.statement(at, &mut Vec::new()) {
                let error = error.into_diagnostic(self.loc(at));
                self.tables.later_errors.push((first.loc, *error));
                has_failed = true;
            }
        }
    }

    /// The identifiers between two places that name nothing there, or something whose type is not known.
    fn undeclared_names(&mut self, start: At, end: At) -> Vec<Name> {
        let tokens = self.tokens;
        let words = tokens[start.index()..end.index()].iter().filter(|token| token.kind == Kind::Identifier);
        let mut is_declared = |name: Name| {
            let found = self.look_up(DeclName::Identifier(name), Filter::Any, end).unwrap_or_default();
            found.first().is_some_and(|declared| match declared.entity {
                Entity::Variable(variable) => !self.has_placeholder(self[variable].ty),
                _ => true,
            })
        };
        words.map(|token| token.name).filter(|&name| !is_declared(name)).collect()
    }

    /// The reported errors, each followed by those that were found after it in its function.
    pub fn with_later_errors(&mut self, reported: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut later = std::mem::take(&mut self.tables.later_errors);
        let mut all = Vec::new();
        let mut work = Vec::from_iter(reported.into_iter().rev());
        while let Some(error) = work.pop() {
            let own = Vec::from_iter(later.extract_if(.., |(first, _)| *first == error.loc));
            work.extend(own.into_iter().rev().map(|(_, error)| error));
            if all.len() < Report::MAX_ERRORS && !all.contains(&error) {
                all.push(error);
            }
        }
        all
    }
}
