//! Declares the module's functions, and defines its variables, as they are first reached.

use wavesmith_cxx_abi::{self as abi, Form};
use wavesmith_cxx_ast::{
    self as ast, ClassFlags, Constant, FunctionFlags, Opaque, Program, Side, Storage, TextId, TypeKind,
    VariableFlags, VariableId,
};
use wavesmith_ir::{
    AddressInit, Attributes, Function, FunctionId, Global, GlobalId, Init, Inline, Linkage, Space, Symbol,
    Type, Visibility,
};
use wavesmith_support::{Diagnostic, Result};

use crate::convention::{Classifier, Convention};
use crate::place::{Address, Variant};
use crate::state::{Data, Lowering, Routine};
use crate::types::{class_of_member, has_virtual_bases};

/// Whether the variable keeps the value that is known of it.
pub fn is_immutable(program: &Program, variable: VariableId) -> bool {
    let data = &program[variable];
    let class = program.class_of(program.innermost_element(data.ty));
    let changes_itself = class.is_some_and(|class| {
        program[class].flags.contains(ClassFlags::HAS_MUTABLE) || program[class].destructor.is_some()
    });
    let is_const = data.ty.is_const()
        || data.ty.space() == ast::AddressSpace::CONSTANT
        || program.referent(data.ty).is_some();
    data.value.is_some() && is_const && !data.ty.is_volatile() && !changes_itself
}

/// Functions.
impl Lowering<'_> {
    pub fn takes_vtt(&self, variant: Variant) -> bool {
        variant.form == Form::Base
            && has_virtual_bases(self.program(), class_of_member(self.program(), variant.function))
    }

    pub fn convention(&mut self, ty: ast::Ty, has_this: bool, has_vtt: bool) -> Convention {
        let program = self.definitions.program();
        let signature = program.signature(ty).expect("only a function is called");
        let whole_program = self.settings.whole_program;
        Classifier { program, pieces: &mut self.pieces, whole_program }
            .convention(signature, has_this, has_vtt)
    }

    pub fn convention_of(&mut self, variant: Variant) -> Convention {
        let function = &self.program()[variant.function];
        self.convention(
            function.ty,
            function.flags.contains(FunctionFlags::HAS_THIS),
            self.takes_vtt(variant),
        )
    }

    /// How a definition that is not exported is linked.
    pub fn linkage(&self, linkage: ast::Linkage) -> Linkage {
        match linkage {
            _ if self.settings.whole_program => Linkage::Internal,
            ast::Linkage::External => Linkage::External,
            ast::Linkage::Weak => Linkage::Weak,
            ast::Linkage::Inline => Linkage::LinkOnce,
            ast::Linkage::Static | ast::Linkage::Internal => Linkage::Internal,
        }
    }

    fn function_declaration(&mut self, routine: Routine) -> Function {
        let flush_f32_denormals = self.settings.flags.flush_denormals;
        let attributes = Attributes { convergent: true, flush_f32_denormals, ..Attributes::default() };
        let mut function = Function { loc: self.b.loc, attributes, ..Function::default() };
        let program = self.program();
        let (variant, name) = match routine {
            Routine::Trap => {
                return Function {
                    name: "__cxa_pure_virtual".into(),
                    linkage: Linkage::Internal,
                    ..function
                };
            }
            Routine::Kernel(kernel) => (kernel.into(), abi::function_name(program, kernel, Form::Complete)),
            Routine::Thunk(variant, thunk) => {
                (variant, abi::thunk_name(program, variant.function, variant.form, thunk))
            }
            Routine::Plain(variant) => {
                let suffix = if program[variant.function].side == Side::Kernel { ".body" } else { "" };
                (variant, abi::function_name(program, variant.function, variant.form) + suffix)
            }
        };
        let source = &program[variant.function];
        function.name = name;
        if source.loc.is_some() {
            function.loc = source.loc;
        }
        if let Routine::Kernel(_) = routine {
            function.convention = wavesmith_ir::Convention::Kernel;
            function.visibility = Visibility::Protected;
            if !self.settings.whole_program
                && matches!(source.linkage, ast::Linkage::Inline | ast::Linkage::Weak)
            {
                function.linkage = Linkage::Weak;
            }
            return function;
        }
        function.linkage = match routine {
            Routine::Thunk(..) => Linkage::Internal,
            _ if source.body.is_none() => Linkage::External,
            _ if source.side == Side::Kernel => Linkage::Internal,
            _ => self.linkage(source.linkage),
        };
        if source.body.is_some() && function.linkage != Linkage::Internal {
            function.visibility = Visibility::Hidden;
        }
        // Bounds are checked only where a pointer can be traced to its variable.
        if source.flags.contains(FunctionFlags::NO_INLINE) && !self.settings.flags.instrument {
            function.attributes.inline = Inline::Never;
        } else if source.flags.contains(FunctionFlags::ALWAYS_INLINE) {
            function.attributes.inline = Inline::Always;
        }
        let convention = self.convention_of(variant);
        Function { params: convention.params(), results: convention.results(), ..function }
    }

    /// The IR function, whose body will be built later if the program has one.
    pub fn routine(&mut self, routine: Routine) -> Result<FunctionId> {
        let id = self.declared_routine(routine)?;
        self.require(id);
        Ok(id)
    }

    pub fn require(&mut self, id: FunctionId) {
        if self.symbols.required.insert(id) {
            self.symbols.pending.extend(self.symbols.sources.get(&id).map(|&routine| (routine, id)));
        }
    }

    fn declared_routine(&mut self, routine: Routine) -> Result<FunctionId> {
        if let Some(&known) = self.symbols.routines.get(&routine) {
            return Ok(known);
        }
        let mut has_body = true;
        if let Routine::Plain(Variant { function, .. }) | Routine::Kernel(function) = routine {
            self.definitions.define_for_device(function, self.b.loc)?;
            has_body = self.program()[function].body.is_some();
        }
        let mut function = self.function_declaration(routine);
        let mut id = FunctionId::new(self.module.functions.len());
        match self.symbols.by_name.get(&function.name) {
            Some(&Symbol::Function(earlier)) if !has_body => id = earlier,
            Some(&Symbol::Function(earlier)) if !self.symbols.sources.contains_key(&earlier) => id = earlier,
            Some(_) if function.linkage == Linkage::Internal => function.name += &format!(".{}", id.0),
            Some(_) => return Err(clash(&function.name, function.loc)),
            None => {}
        }
        self.symbols.by_name.insert(function.name.clone(), Symbol::Function(id));
        match self.module.functions.get_mut(id.index()) {
            Some(declared) if has_body => *declared = function,
            Some(_) => {}
            None => self.module.functions.push(function),
        }
        if has_body {
            self.symbols.sources.insert(id, routine);
            if self.symbols.required.contains(&id) {
                self.symbols.pending.push_back((routine, id));
            }
        }
        self.symbols.routines.insert(routine, id);
        Ok(id)
    }

    /// What a pointer to the function points to. It gets a body only once it is [required](Self::require).
    pub fn function_symbol(&mut self, function: ast::FunctionId) -> Result<Symbol> {
        let is_kernel = self.program()[function].side == Side::Kernel;
        let routine = if is_kernel { Routine::Kernel(function) } else { Routine::Plain(function.into()) };
        self.declared_routine(routine).map(Symbol::Function)
    }
}

fn clash(name: &str, loc: wavesmith_support::Loc) -> Box<Diagnostic> {
    Diagnostic::error(loc, format!("another definition has the symbol `{name}` too"))
}

/// Variables.
impl Lowering<'_> {
    pub fn add_global(&mut self, mut global: Global) -> Result<GlobalId> {
        let id = GlobalId::new(self.module.globals.len());
        match self.symbols.by_name.get(&global.name) {
            Some(_) if global.linkage == Linkage::Internal => global.name += &format!(".{}", id.0),
            Some(&Symbol::Global(earlier)) if self.module.globals[earlier.index()].space == global.space => {
                let old = &mut self.module.globals[earlier.index()];
                match (&old.init, &global.init) {
                    (_, Init::External) => old.align = old.align.max(global.align),
                    (Init::External, _) => *old = global,
                    _ => return Err(clash(&global.name, global.loc)),
                }
                return Ok(earlier);
            }
            Some(_) => return Err(clash(&global.name, global.loc)),
            None => {}
        }
        self.symbols.by_name.insert(global.name.clone(), Symbol::Global(id));
        self.module.globals.push(global);
        Ok(id)
    }

    /// Adds a global that is zero until its caller gives it other contents.
    pub fn add_data(&mut self, data: Data, global: Global) -> Result<GlobalId> {
        let id = self.add_global(global)?;
        self.symbols.data.insert(data, id);
        Ok(id)
    }

    /// A constant of the compiler's own.
    pub fn private_constant(&self, name: String, size: u64, align: u32) -> Global {
        Global {
            name,
            loc: self.b.loc,
            linkage: Linkage::Internal,
            space: Space::CONSTANT,
            constant: true,
            size,
            align,
            init: Init::Zero,
            ..Global::default()
        }
    }

    pub fn global_address(&mut self, id: GlobalId) -> Address {
        let Global { space, align, .. } = self.module.globals[id.index()];
        Address::new(self.symbol_address(Symbol::Global(id), Type::ptr(space)), align)
    }

    pub fn text_global(&mut self, id: TextId) -> Result<GlobalId> {
        if let Some(&known) = self.symbols.data.get(&Data::Text(id)) {
            return Ok(known);
        }
        let text = &self.program()[id];
        let width = text.element.bytes();
        let bytes: Vec<u8> =
            text.units.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(width as usize)).collect();
        let global = self.private_constant(".str".into(), bytes.len() as u64 + u64::from(width), width);
        self.add_data(Data::Text(id), Global { init: Init::Data { bytes, addresses: Vec::new() }, ..global })
    }

    /// Rejects a variable that the device cannot have.
    fn check_variable(&self, variable: VariableId) -> Result<()> {
        let program = self.program();
        let data = &program[variable];
        let is_temporary = data.name.is_none() && data.value.is_some();
        let problem = match data.storage {
            Storage::Host if !is_immutable(program, variable) && !is_temporary => {
                "is a variable of the host, which device code cannot use"
            }
            Storage::Global | Storage::Constant
                if data.initialiser.is_some()
                    && data.value.is_none()
                    && !matches!(data.owner, ast::Owner::Function(_)) =>
            {
                "is on the device, so its initialiser must be constant"
            }
            _ => return Ok(()),
        };
        Err(self
            .error(format!("`{}` {problem}", program.show_variable(variable)))
            .note(data.loc, "it is declared here"))
    }

    fn variable_declaration(&self, variable: VariableId) -> Global {
        let program = self.program();
        let data = &program[variable];
        let is_for_host = data.flags.contains(VariableFlags::VISIBLE_TO_HOST);
        let host_may_write = is_for_host && !data.flags.contains(VariableFlags::CONSTEXPR);
        let is_defined = data.flags.contains(VariableFlags::DEFINED) || data.value.is_some();
        let constant = is_immutable(program, variable) && !host_may_write;
        let space = match data.storage {
            Storage::Shared => Space::LOCAL,
            Storage::Constant if data.value.is_some() || !matches!(data.owner, ast::Owner::Function(_)) => {
                Space::CONSTANT
            }
            Storage::Constant if !self.is_hip() => Space::CONSTANT,
            _ if constant && self.is_hip() && !is_for_host => Space::CONSTANT,
            _ => Space::GLOBAL,
        };
        let is_own = data.is_local() || data.name.is_none() || data.storage == Storage::Host;
        let linkage = match data.linkage {
            _ if !is_defined => Linkage::External,
            _ if is_own || space == Space::LOCAL => Linkage::Internal,
            ast::Linkage::External if is_for_host => Linkage::External,
            ast::Linkage::Inline | ast::Linkage::Weak if is_for_host => Linkage::Weak,
            linkage => self.linkage(linkage),
        };
        let is_local_name = data.is_local() || data.name.is_none();
        Global {
            name: if is_local_name { ".object".into() } else { abi::variable_name(program, variable) },
            loc: if data.loc.is_some() { data.loc } else { self.b.loc },
            linkage,
            visibility: if is_defined && linkage != Linkage::Internal {
                Visibility::Protected
            } else {
                Visibility::Default
            },
            space,
            constant: constant || (space == Space::CONSTANT && !self.is_hip()),
            size: program.size_of(data.ty),
            align: data.align.max(program.align_of(data.ty)),
            init: match (is_defined, space) {
                (false, _) => Init::External,
                (true, Space::LOCAL) => Init::Undef,
                (true, _) => Init::Zero,
            },
            used: data.flags.contains(VariableFlags::USED),
            is_barriers: program[program.innermost_element(data.ty)]
                == TypeKind::Opaque(Opaque::NamedBarrier),
            section: None,
        }
    }

    /// The memory of a variable with static storage, or of a constant local one.
    pub fn variable_global(&mut self, variable: VariableId) -> Result<GlobalId> {
        if let Some(&known) = self.symbols.data.get(&Data::Variable(variable)) {
            return Ok(known);
        }
        if !self.program()[variable].is_local() {
            self.definitions.define_variable(variable, self.b.loc)?;
        }
        self.check_variable(variable)?;
        let mut global = self.variable_declaration(variable);
        let has_contents = global.init == Init::Zero;
        let data = &self.program()[variable];
        let ty = data.ty;
        let value = data.value.clone().unwrap_or(Constant::Zero);
        let managed = data.flags.contains(VariableFlags::MANAGED).then(|| global.clone());
        if managed.is_some() {
            global.name += ".managed";
        }
        let id = self.add_data(Data::Variable(variable), global)?;
        if has_contents {
            self.module.globals[id.index()].init = self.image(&value, ty)?;
        }
        if let Some(pointer) = managed {
            // The runtime moves the variable to memory that the host shares, and overwrites this pointer.
            let addresses = vec![AddressInit { at: 0, target: Symbol::Global(id), addend: 0 }];
            let init =
                if has_contents { Init::Data { bytes: vec![0; 8], addresses } } else { Init::External };
            self.add_data(
                Data::Managed(variable),
                Global { size: 8, align: 8, constant: false, init, ..pointer },
            )?;
        }
        Ok(id)
    }

    /// The flag that says whether a static local variable has been initialised.
    pub fn guard_global(&mut self, variable: VariableId) -> Result<GlobalId> {
        if let Some(&known) = self.symbols.data.get(&Data::Guard(variable)) {
            return Ok(known);
        }
        let guarded = self.variable_declaration(variable);
        let is_named = self.program()[variable].name.is_some();
        let name = if is_named { abi::guard_name(self.program(), variable) } else { ".guard".into() };
        let guard = Global { name, space: Space::GLOBAL, constant: false, size: 8, align: 8, ..guarded };
        self.add_data(Data::Guard(variable), guard)
    }
}
