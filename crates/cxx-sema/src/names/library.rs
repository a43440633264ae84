//! Reads the declarations of a name from the built-in headers, when it is first looked up.

use wavesmith_cxx_lex::lex_library;
use wavesmith_cxx_library::Library;
use wavesmith_cxx_parse::Chunk;

use crate::model::special::predeclared;
use crate::prelude::*;

fn unsupported_feature(name: &str) -> Option<&'static str> {
    match name {
        "pipe" | "reserve_id_t" | "read_pipe" | "write_pipe" | "reserve_read_pipe" | "reserve_write_pipe" => {
            Some("pipes")
        }
        "queue_t" | "clk_event_t" | "ndrange_t" | "enqueue_kernel" | "enqueue_marker"
        | "get_default_queue" | "ndrange_1D" | "ndrange_2D" | "ndrange_3D" => Some("device-side enqueue"),
        _ => None,
    }
}

impl<'a> Sema<'a> {
    /// The first binding of a name in a namespace, with those of the built-in headers among the rest.
    #[inline]
    pub fn first_in_namespace(&mut self, namespace: NamespaceId, name: DeclName) -> BindingId {
        let info = self.namespace(namespace);
        let table = info.scope;
        if info.library_scope.is_some() {
            let slot = self.scopes.slot(table, name);
            if std::mem::replace(&mut slot.is_loaded, true) {
                return slot.first;
            }
            self.load(namespace, name);
        }
        self.scopes.first(table, name)
    }

    #[inline(never)]
    fn load(&mut self, namespace: NamespaceId, name: DeclName) {
        let mut spelling = SmallVec::<[u8; 64]>::new();
        let parts: [&[u8]; 2] = match name {
            DeclName::Identifier(name) => [b"", self.names.bytes(name)],
            DeclName::Operator(operator) => [b"operator", operator.spelling().as_bytes()],
            DeclName::Literal(suffix) => [b"operator\"\"", self.names.bytes(suffix)],
            _ => return,
        };
        parts.iter().for_each(|part| spelling.extend_from_slice(part));
        let NamespaceInfo { library_scope, library_path, .. } = *self.namespace(namespace);
        let mut is_declared = false;
        for entry in self.settings.library.declarations(library_path, &spelling) {
            is_declared = true;
            if self.tables.loaded_entries.insert(entry.number) {
                self.read_library_text(entry.text, library_scope, name);
            }
        }
        if namespace == NamespaceId::GLOBAL && !is_declared {
            self.load_builtin(name, &spelling, library_scope);
        }
    }

    fn load_builtin(&mut self, name: DeclName, spelling: &[u8], scope: ScopeId) {
        let site = Site::new(scope);
        let text = if spelling == b"printf" {
            "__builtin_printf"
        } else {
            std::str::from_utf8(spelling).unwrap_or_default()
        };
        if !text.starts_with("__") {
            if self.settings.library == Library::OpenCl {
                self.load_opencl_name(name, text, site);
            }
            return;
        }
        if let Some(builtin) = wavesmith_cxx_builtin::named(text) {
            self.bind(site, name, Entity::Builtin(builtin), At(0));
        } else if let Some(declaration) = predeclared(spelling) {
            self.read_library_text(declaration, scope, name);
        } else if let Some(opaque) = Opaque::named(text) {
            let ty = self.program.ty(TypeKind::Opaque(opaque));
            self.bind(site, name, Entity::Typedef(ty.into()), At(0));
        } else if let Some(plain) = text.strip_prefix("__builtin_") {
            // As in clang, each function of C's library is a builtin too.
            let plain = self.identifier(plain);
            let found = self.within(self.fresh(scope), |sema| sema.look_up(plain, Filter::Functions, At(0)));
            for declared in found.unwrap_or_default() {
                self.bind(site, name, declared.entity, At(0));
            }
        }
    }

    /// Declares an image type, or poisons a name of a part of OpenCL that is not supported.
    fn load_opencl_name(&mut self, name: DeclName, text: &str, site: Site) {
        let entity = if let Some(image) = Opaque::named(text) {
            Entity::Typedef(self.program.ty(TypeKind::Opaque(image)).into())
        } else if let Some(feature) = unsupported_feature(text) {
            let error = Diagnostic::error(
                Loc::NONE,
                format!("`{text}` belongs to {feature}, which wavesmith does not support"),
            )
            .unsupported();
            Entity::Poisoned(self.defer(error.into(), At::NONE))
        } else {
            return;
        };
        self.bind(site, name, entity, At(0));
    }

    fn read_library_text(&mut self, text: &str, scope: ScopeId, name: DeclName) {
        let last = self.tables.library_chunks.last();
        let first = At::new(last.map_or(self.tokens.len(), |chunk| chunk.first.index() + chunk.tokens.len()));
        let result =
            lex_library(text, first, &mut self.program.names).map_err(Error::from).and_then(|tokens| {
                self.tables.library_chunks.push(Chunk { tokens: self.keep_all(&tokens), first, is_c: false });
                self.on_demand(self.fresh(scope), first, |sema| sema.declarations(first, Site::new(scope)))
            });
        if let Err(error) = result {
            let error = error.noted(Loc::NONE, || {
                format!("in the built-in declaration `{}`", text.chars().take(200).collect::<String>())
            });
            let poison = Entity::Poisoned(self.defer(error, At::NONE));
            self.bind(Site::new(scope), name, poison, At(0));
        }
    }

    /// A name of namespace `std` that the language itself needs.
    pub fn standard_entity(&mut self, name: &str, at: At) -> Result<Option<Entity<'a>>> {
        let [std, name] = ["std", name].map(|text| self.identifier(text));
        let found = self.look_up_anywhere_in(NamespaceId::GLOBAL, std, Filter::Types, at)?;
        let Some(Entity::Namespace(std)) = found.first().map(|declared| declared.entity) else {
            return Ok(None);
        };
        Ok(self.look_up_anywhere_in(std, name, Filter::Types, at)?.first().map(|declared| declared.entity))
    }

    /// Whether a class or a template with this name and owner is `std::wanted`.
    pub fn is_standard(&self, name: Name, owner: Owner, wanted: &str) -> bool {
        self.names.bytes(name) == wanted.as_bytes()
            && matches!(owner, Owner::Namespace(namespace) if self.names.bytes(self[namespace].name) == b"std")
    }
}
