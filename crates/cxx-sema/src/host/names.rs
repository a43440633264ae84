//! Which names may lead to the instantiation of a kernel.

use syn::{DeclarationKind, TypeSpecifier};

use crate::prelude::*;
use crate::sema::Region;

/// Some tokens, and the names by which other code can make them be instantiated.
struct Piece {
    start: At,
    end: At,
    names: SmallVec<[Name; 2]>,
}

enum MemberKind {
    Class,
    /// It runs no host code.
    Inert,
    Other,
}

impl<'a> Sema<'a> {
    /// Remembers a declaration at namespace scope that may be, or may hold, host code.
    pub fn note_region(&mut self, declaration: &'a syn::Declaration<'a>) {
        if !self.is_hip() || self.in_library() {
            return;
        }
        let mut inner = declaration;
        let mut is_template = false;
        while let DeclarationKind::Template(head, declaration) = inner.kind {
            is_template |= !head.parameters.is_empty();
            inner = declaration;
        }
        let mut region = Region {
            start: declaration.at,
            end: declaration.next,
            name: Name::NONE,
            is_class: false,
            is_template,
        };
        match inner.kind {
            DeclarationKind::OutOfLine(path) => {
                region.name = path
                    .last
                    .identifier()
                    .or(path.qualifiers.last().and_then(|it| it.identifier()))
                    .unwrap_or_default()
            }
            DeclarationKind::Instantiation { is_extern: false, .. } => {}
            DeclarationKind::Simple(simple) => match (simple.specifiers.ty, simple.declarators) {
                (TypeSpecifier::Class(class), _) if class.body.is_some() => {
                    region.is_class = true;
                    region.name = class.name.and_then(|path| path.last.identifier()).unwrap_or_default();
                }
                (_, [item, ..]) => {
                    let written = Written { specifiers: &simple.specifiers, item, scope: self.context.scope };
                    let is_function = item.declarator.function().is_some() && !written.has(Keywords::TYPEDEF);
                    if is_function
                        && (!written.has_body()
                            || matches!(
                                self.side_of(written, self.marks_of(written)),
                                Side::Device | Side::Kernel
                            ))
                    {
                        return;
                    }
                    if is_template || !is_function {
                        region.name = item.declarator.identifier();
                    }
                }
                _ => return,
            },
            _ => return,
        }
        self.host.regions.push(region);
    }

    #[inline]
    pub(super) fn name_leads(&self, name: Name) -> bool {
        self.host.leads_to_kernel.get(name.index()).is_some_and(|&leads| leads)
    }

    pub(super) fn add_leading_name(&mut self, name: Name) {
        if let Some(leads) = self.host.leads_to_kernel.get_mut(name.index()) {
            *leads = true;
        }
    }

    pub fn leads_to_kernel(&self, path: &Path) -> bool {
        path.last.identifier().is_some_and(|name| self.name_leads(name))
    }

    /// Whether a token of the program from `start` up to `end` is such a name.
    pub(super) fn mentions_kernel(&self, start: At, end: At) -> bool {
        let tokens = self.tokens.get(start.index()..end.index()).unwrap_or_default();
        tokens.iter().any(|token| token.kind == Kind::Identifier && self.name_leads(token.name))
    }

    /// A kernel in a class template is instantiated as a kernel template is, but nothing has declared it yet.
    pub(super) fn kernels_of_class_templates(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for region in self.host.regions.iter().filter(|region| region.is_class && region.is_template) {
            let tokens = &self.tokens[region.start.index()..region.end.index()];
            for (index, _) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Attribute) {
                let word =
                    tokens.get(index + 3).and_then(|word| AttributeKind::named(self.names.bytes(word.name)));
                if matches!(word, Some(AttributeKind::Mark(mark)) if mark.contains(Marks::KERNEL)) {
                    let is_declarator = |&at: &At| {
                        self.token(at).kind == Kind::Identifier
                            && self.token(at.next()).kind == Kind::OpenParen
                    };
                    let mut rest = self.top_level(At::new(region.start.index() + index), region.end);
                    names.extend(rest.find(is_declarator).map(|at| self.token(at).name));
                }
            }
        }
        names
    }

    pub(super) fn find_leading_names(&mut self) {
        self.host.leads_to_kernel = vec![
            false;
            self.tokens
                .iter()
                .filter(|it| it.kind == Kind::Identifier)
                .map(|it| it.name.index() + 1)
                .max()
                .unwrap_or(0)
        ];
        for name in self.host.kernel_templates.clone() {
            self.add_leading_name(name);
        }
        let mut pieces = Vec::new();
        for region in &self.host.regions {
            match region.is_class {
                true => self.add_members(region, &mut pieces),
                false if region.name.is_some() => {
                    pieces.push(Piece { start: region.start, end: region.end, names: smallvec![region.name] })
                }
                false => {}
            }
        }
        // Most code uses what stands before it, so few rounds are needed. They alternate in direction for the rest.
        loop {
            let count = pieces.len();
            pieces.retain(|piece| {
                let leads = self.mentions_kernel(piece.start, piece.end);
                piece.names.iter().filter(|_| leads).for_each(|&name| self.add_leading_name(name));
                !leads
            });
            if pieces.len() == count {
                return;
            }
            pieces.reverse();
        }
    }

    /// Splits a class into its members, and those of the classes in it. Members for the device alone are left out.
    fn add_members(&self, region: &Region, pieces: &mut Vec<Piece>) {
        let whole = Piece { start: region.start, end: region.end, names: smallvec![region.name] };
        let mut classes = vec![whole];
        while let Some(class) = classes.pop() {
            let braces =
                self.top_level(class.start, class.end).filter(|&at| self.token(at).kind == Kind::OpenBrace);
            let Some(open) = braces.last() else { continue };
            pieces.push(Piece { start: class.start, end: open, names: class.names.clone() });
            let mut start = open.next();
            for at in self.top_level(start, self.token(open).partner()) {
                let end = match self.token(at).kind {
                    Kind::Semicolon => at.next(),
                    Kind::OpenBrace => self.token(at).partner().next(),
                    _ => continue,
                };
                let mut member = Piece { start, end, names: SmallVec::new() };
                match self.read_member(&mut member, class.names[0]) {
                    MemberKind::Class => classes.push(member),
                    MemberKind::Other => pieces.push(member),
                    MemberKind::Inert => {}
                }
                start = end;
            }
        }
    }

    /// The tokens from `start` up to `end`, without those inside brackets.
    fn top_level(&self, start: At, end: At) -> impl Iterator<Item = At> {
        let next = move |&at: &At| {
            let token = self.token(at);
            let opens = matches!(token.kind, Kind::OpenParen | Kind::OpenBrace | Kind::OpenBracket);
            Some(if opens { token.partner().next() } else { at.next() }).filter(|&next| next < end)
        };
        std::iter::successors(Some(start).filter(|&start| start < end), next)
    }

    /// Gives a member the name by which it is used. That of a constructor, an operator, a virtual function or a field is
    /// the class's.
    fn read_member(&self, member: &mut Piece, class: Name) -> MemberKind {
        let mut marks = Marks::empty();
        let mut name = None;
        let mut belongs_to_objects = false;
        for at in self.top_level(member.start, member.end) {
            let [token, next] = [at, at.next()].map(|at| self.token(at));
            let after_next = self.tokens.get(at.index() + 2).map_or(Kind::End, |token| token.kind);
            match (token.kind, next.kind, after_next) {
                (Kind::Attribute, Kind::OpenParen, Kind::OpenParen) => {
                    let word = AttributeKind::named(self.names.bytes(self.tokens[at.index() + 3].name));
                    marks |= if let Some(AttributeKind::Mark(mark)) = word { mark } else { Marks::empty() };
                }
                (
                    Kind::Struct | Kind::Class,
                    Kind::Identifier,
                    Kind::Colon | Kind::OpenBrace | Kind::Less | Kind::Identifier,
                ) => {
                    member.names.push(next.name);
                    return MemberKind::Class;
                }
                (Kind::Using | Kind::Typedef | Kind::Friend | Kind::StaticAssert, ..)
                    if at == member.start && self.token(At(member.end.0 - 1)).kind == Kind::Semicolon =>
                {
                    return MemberKind::Inert;
                }
                (Kind::Operator | Kind::Virtual | Kind::Tilde, ..) => belongs_to_objects = true,
                (Kind::Identifier, Kind::OpenParen, _) => name = name.or(Some(token.name)),
                (Kind::Identifier, ..) => belongs_to_objects |= self.names.bytes(token.name) == b"override",
                _ => {}
            }
        }
        member.names.extend(name);
        member.names.extend((belongs_to_objects || name.is_none()).then_some(class));
        let is_for_device = marks.intersects(Marks::DEVICE | Marks::KERNEL) && !marks.contains(Marks::HOST);
        if is_for_device { MemberKind::Inert } else { MemberKind::Other }
    }

    /// Whether calling something with a value of this type may instantiate a kernel.
    pub fn type_leads(&mut self, ty: Ty) -> bool {
        let ty = self.without_reference(ty);
        let Some(class) = self.class_of(self.pointee(ty).unwrap_or(ty)) else { return false };
        if let Some(&known) = self.host.leading_classes.get(&class) {
            return known;
        }
        let args = self[class].specialisation.map(|specialisation| specialisation.args);
        let leads = self.name_leads(self[class].name)
            || args.is_some_and(|args| self.deeper(|sema| sema.args_lead(args)));
        self.host.leading_classes.insert(class, leads);
        leads
    }

    pub(super) fn args_lead(&mut self, args: Args) -> bool {
        self.flattened(args).into_iter().any(|arg| match arg {
            Arg::Type(ty) => self.type_leads(ty),
            Arg::Template(template) => {
                matches!(self[template].name, DeclName::Identifier(name) if self.name_leads(name))
            }
            _ => false,
        })
    }
}
