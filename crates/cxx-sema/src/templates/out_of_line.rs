//! The members of a class template that are defined outside it.

use wavesmith_cxx_parse::Place;

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Files the definition with the template that its head belongs to.
    pub(super) fn record_out_of_line(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        name: &'a Path<'a>,
        start: At,
        site: Site,
    ) -> Result<()> {
        let (scope, _) = self.open_head(head, site.scope)?;
        let previous = name.qualifiers.last().and_then(|segment| segment.identifier());
        let member = if previous.is_some() && previous == name.last.identifier() {
            DeclName::Constructor
        } else {
            self.key_of(name.last.word)
        };
        for (index, &last) in
            name.qualifiers.iter().enumerate().filter(|(_, segment)| segment.arguments.is_some())
        {
            let class =
                self.keep(Path { is_global: name.is_global, qualifiers: &name.qualifiers[..index], last });
            let ty = self
                .within(Context { ignores_access: true, ..self.fresh(scope) }, |sema| sema.named_type(class))?
                .ty;
            if let TypeKind::Specialisation(template, _) = self[ty] {
                self.template_mut(template).out_of_line.push(OutOfLine {
                    head,
                    scope: site.scope,
                    class,
                    member,
                    start,
                });
                return Ok(());
            }
        }
        fail!(self, name.last.at, "the qualifier of this name is no class template")
    }

    /// Reads the definitions with this name that belong to a class or to one around it. It gives the first error, which
    /// counts only if the member that is wanted is still undefined.
    pub fn replay(&mut self, class: ClassId, name: DeclName, at: At) -> Result<()> {
        let mut result = match self[class].owner {
            Owner::Class(outer) => self.replay(outer, name, at),
            _ => Ok(()),
        };
        let (Some(specialisation), Some((_, bound))) =
            (self[class].specialisation, self.class(class).definition)
        else {
            return result;
        };
        let ScopeKind::Template(parameters, args) = self.scopes[bound].kind else { return result };
        for index in 0..self.template(specialisation.template).out_of_line.len() {
            let member = self.template(specialisation.template).out_of_line[index];
            let is_alike = |(a, b): (&syn::TemplateParameter, &syn::TemplateParameter)| {
                a.is_pack == b.is_pack && std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind)
            };
            let fits = member.head.parameters.len() == parameters.len()
                && member.head.parameters.iter().zip(parameters).all(is_alike);
            if member.member == name && fits && self.tables.replayed.insert((class, member.start)) {
                let scope = self.bind_parameters(member.head, member.scope, args);
                result = result
                    .and(self.on_demand(self.fresh(scope), at, |sema| sema.replay_member(class, member)));
            }
        }
        result
    }

    fn replay_member(&mut self, class: ClassId, member: OutOfLine<'a>) -> Result<()> {
        // It may belong to another partial specialisation.
        let named = self.adjusted(
            |context| context.ignores_access = true,
            |sema| sema.attempt(|sema| sema.named_type(member.class)),
        )?;
        if named.and_then(|named| self.class_of(named.ty)) != Some(class) {
            return Ok(());
        }
        let declaration = self.parse_declaration(member.start, Place::Namespace)?;
        self.declare(declaration, Site::new(self.context.scope))
    }
}
